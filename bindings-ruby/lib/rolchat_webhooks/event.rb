# frozen_string_literal: true

module RolChat
  module Webhooks
    # A genuine event.
    class Event
      attr_reader :id, :type, :occurred_at, :timestamp, :attempt, :raw

      def initialize(envelope, raw)
        @id, @type, @occurred_at, @timestamp, @attempt, @span =
          envelope.values_at("id", "type", "occurredAt", "timestamp", "attempt", "dataSpan")
        @raw = raw.freeze
      end

      # The body's `data`, parsed on first use; for automation, the whole body.
      def data
        return @data if defined?(@data)

        @data = @span && JSON.parse(Native.readable_data(raw.byteslice(@span[0]...@span[1])), max_nesting: false)
      end

      def inspect = "#<#{self.class} id=#{id.inspect} type=#{type.inspect}>"
    end
  end
end
