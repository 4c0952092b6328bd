# frozen_string_literal: true

module RolChat
  module Webhooks
    # The part of a receiver that works on its inbox and looks after it.
    module Inbox
      # Runs handlers on the inbox's events, by default four at once. On SIGTERM or SIGINT, or once the
      # block returns true, it finishes those that are running and returns.
      def work(concurrency: nil, &stop)
        worker = @native.worker(concurrency)
        count, patience = worker.terms
        stopped_by_signals do |signalled|
          threads = Array.new(count) { Thread.new { serve(worker, patience) } }
          sleep(0.05) until signalled.call || stop&.call || !threads.all?(&:alive?)
        ensure
          worker.stop
          threads&.each(&:join)
        end
      end

      # Runs what is due in the inbox, one event at a time, and returns how many handlers ran.
      def drain
        worker = @native.worker(nil)
        count = 0
        while (_, ran = @handlers.run { worker.due })
          count += 1 if ran
        end
        count
      end

      # Reports on the store and the inbox. A store that is down does not make it raise.
      def health = Wire.struct(Health, ask(health: nil))

      # Lists up to `limit` dead letters (100 by default), from after the one with this id.
      def dead_letters(limit: nil, after: nil)
        ask(deadLetters: [limit, after]).map do |letter|
          event = Event.new(letter["event"], letter["raw"].unpack1("m"))
          DeadLetter.new(event, letter["error"], Time.at(letter["failedAt"])).freeze
        end
      end

      # Gives a dead letter a fresh set of attempts. Returns whether there was one.
      def redrive(event_id) = ask(redrive: event_id)

      # Does so for every dead letter. Returns how many there were.
      def redrive_all = ask(redriveAll: nil)

      # Deletes a dead letter for good. Returns whether there was one.
      def discard(event_id) = ask(discard: event_id)

      private

      # Each handler has a thread of its own, so that one that hangs can be left behind.
      def serve(worker, patience)
        while (reply = worker.wait)
          Thread.new(reply) { |taken| @handlers.run { taken } }.join(patience)
        end
      end

      # A second Ctrl-C has its usual effect. A second SIGTERM does not, since process managers
      # often pass on one that we also got directly.
      def stopped_by_signals
        signalled = false
        usual = (Thread.current == Thread.main ? %w[TERM INT] : []).to_h do |signal|
          [signal, trap(signal) { signalled = trap("INT", usual["INT"]) || true }]
        end
        yield -> { signalled }
      ensure
        usual&.each { |signal, handler| trap(signal, handler) }
      end
    end
  end
end
