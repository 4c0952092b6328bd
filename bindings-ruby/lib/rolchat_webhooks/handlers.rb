# frozen_string_literal: true

module RolChat
  module Webhooks
    # Calls the user's handlers, and reports what became of each event.
    class Handlers
      # Any other exception, such as a server's request to exit, goes on once the event is released.
      FAILURES = [StandardError, ScriptError, SystemStackError].freeze

      def initialize(logger, hook)
        raise ArgumentError, "logger: must respond to warn and error" if logger && !logger.respond_to?(:error)
        raise ArgumentError, "on_outcome: must respond to call" if hook && !hook.respond_to?(:call)

        @logger = logger
        @hook = hook
        @by_number = {}
      end

      def []=(number, handler)
        @by_number[number] = handler
      end

      # Takes a reply from the block, and finishes it. Returns the outcome and whether a handler ran.
      # A timeout or a kill may end the handler, but never comes between the store and its reply.
      def run(body = nil)
        Thread.handle_interrupt(Object => :never) do
          next unless (reply = yield)

          reply.outcome? ? [report(reply), false] : [handle(reply, body), true]
        end
      end

      private

      def handle(claim, body)
        failure = Error.new("the handler was left by a throw, a kill or an exit")
        begin
          failure = attempt(@by_number[claim.handler], Event.new(claim.envelope, claim.take_raw || body))
        ensure
          outcome = report(claim.finish(failure && "#{failure.class}: #{failure.message}"), failure)
        end
        outcome
      end

      def attempt(handler, event)
        Thread.handle_interrupt(Object => :immediate) { handler.call(event) }
        nil
      rescue *FAILURES => e
        e
      end

      # The hook and the logger are the user's code too, and a thread that they start inherits the mask.
      def report(reply, failure = nil)
        Thread.handle_interrupt(Object => :immediate) do
          fields = Wire.value(reply)
          level, line = fields["log"]
          log(level, [line, failure&.full_message(highlight: false)].compact.map(&:b).join("\n")) if level
          Wire.struct(Outcome, fields).tap { |outcome| notify(outcome) }
        end
      end

      def notify(outcome)
        @hook&.call(outcome)
      rescue StandardError => e
        log("error", "on_outcome failed\n#{e.full_message(highlight: false)}")
      end

      def log(level, message)
        message = "rolchat-webhooks: #{message.dup.force_encoding(Encoding::UTF_8).scrub}"
        # Kernel#warn would be silent under -W0.
        return $stderr.write("#{message}\n") unless @logger

        level == "error" ? @logger.error(message) : @logger.warn(message)
      rescue StandardError
        nil # A logger's failure must not change the answer.
      end
    end
  end
end
