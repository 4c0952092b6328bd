# frozen_string_literal: true

module RolChat
  module Webhooks
    # What this gem raises, apart from ArgumentError and TypeError for a mistake in a call.
    class Error < StandardError; end

    # The store failed, or gave no answer in time.
    class StoreError < Error; end

    # An event's data is nested too deeply.
    class DataError < Error; end

    # A request is not fresh or not genuine. Answer with `status`, and keep `hint` for your log.
    class VerificationError < Error
      attr_reader :status, :code, :hint

      def initialize(status, code, hint)
        super("#{status} #{code}: #{hint}")
        @status = status
        @code = code
        @hint = hint
      end
    end
  end
end
