# frozen_string_literal: true

module RolChat
  module Webhooks
    # A genuine event.
    class Event
      attr_reader :id, :type, :occurred_at, :timestamp, :attempt, :raw

      def initialize(envelope, raw)
        @id, @type, @occurred_at, @timestamp, @attempt, @start, @end = envelope
        @raw = raw.freeze
      end

      # The body's `data`, parsed on first use; for automation, the whole body.
      def data
        return @data if defined?(@data)

        # The core's limit on nesting is the parser's own default.
        @data = @end.zero? ? nil : JSON.parse(Native.readable_data(raw.byteslice(@start, @end - @start)))
      end

      def inspect = "#<#{self.class} id=#{id.inspect} type=#{type.inspect}>"
    end
  end
end
