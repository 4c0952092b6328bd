# frozen_string_literal: true

module RolChat
  module Webhooks
    # The part of a receiver that makes it a Rack app. It needs no gem.
    module RackApp
      def call(env)
        outcome = receive(read(env["rack.input"]), env, [env["REQUEST_METHOD"], env["REMOTE_ADDR"], true], nil)
        headers = outcome.headers.merge("content-length" => outcome.body.bytesize.to_s)
        [outcome.status, headers, env["REQUEST_METHOD"] == "HEAD" ? [] : [outcome.body]]
      end

      private

      # Reads to the end, or to just past the limit. Middleware may have read it before.
      def read(input)
        input.rewind if input.respond_to?(:rewind)
        body = String.new
        while body.bytesize <= max_body_bytes && (piece = input&.read(1 << 16))
          body << piece.b
        end
        body
      rescue IOError, SystemCallError
        nil
      end
    end
  end
end
