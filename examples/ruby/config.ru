# frozen_string_literal: true

# Receiving in any Rack server.
require "rolchat_webhooks"

receiver = RolChat::Webhooks::Receiver.new(
  ENV.fetch("ROLCHAT_WEBHOOK_SECRET"), name: "example", store: ENV.fetch("ROLCHAT_STORE", "sqlite:webhooks.db")
)

receiver.on("conversation.created") do |event|
  warn "#{event.id.inspect} is about #{event.data.fetch('subject').to_json}"
end

map("/webhooks/rolchat") { run receiver }
