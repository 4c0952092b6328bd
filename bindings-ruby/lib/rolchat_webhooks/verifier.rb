# frozen_string_literal: true

module RolChat
  module Webhooks
    # What a verifier and a receiver both do with their secrets.
    module Verifying
      # Says why a request fails verification. It is slow, and meant for debugging.
      def explain(body, headers, now: nil)
        Wire.struct(Explanation, Wire.value(@verifier.explain(body, headers, now&.to_f)))
      end

      # Replaces the secrets and `rotating_until` together, while requests go on.
      def set_secrets(secrets, rotating_until: nil)
        @verifier.set_secrets(Wire.config(secrets, { rotating_until: }))
      end

      def inspect = "#<#{self.class}>"
    end

    # Checks freshness and the signature, with no store. It does not stop replays.
    class Verifier
      include Verifying

      def initialize(secrets, **options)
        @verifier = Native::Verifier.new(Wire.config(secrets, options))
      end

      # Returns a Delivery, or raises VerificationError.
      def verify(body, headers, now: nil)
        body = Wire.snapshot(body)
        timestamp = @verifier.verify(body, headers, now&.to_f)
        raise VerificationError.new(*timestamp) unless timestamp.is_a?(Integer)

        Delivery.new(@verifier, body, headers, timestamp)
      end
    end

    # Proof that a request was fresh and genuine.
    class Delivery
      attr_reader :raw, :timestamp

      def initialize(verifier, raw, headers, timestamp)
        @verifier = verifier
        @headers = headers
        @raw = raw
        @timestamp = timestamp
      end

      # Reads the envelope. Raises VerificationError if the body is no event.
      def event
        fields = @verifier.danger_read_event(raw, @headers)
        fields.first.is_a?(Integer) ? raise(VerificationError.new(*fields)) : Event.new(fields, raw)
      end

      def inspect = "#<#{self.class} timestamp=#{timestamp}>"
    end
  end
end
