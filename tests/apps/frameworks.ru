# frozen_string_literal: true

# One receiver under the checks of Rack, and behind what Sinatra and Rails do to a request.
require "action_controller/railtie"
require "rolchat_webhooks"
require "sinatra/base"

RECEIVER = RolChat::Webhooks::Receiver.new(
  ENV.fetch("ROLCHAT_WEBHOOK_SECRET"), name: "frameworks", store: ENV.fetch("ROLCHAT_STORE")
).on("conversation.created") { |event| event.data.fetch("subject") }

# Its filter reads every body, as apps that parse JSON for all their routes do.
class InSinatra < Sinatra::Base
  before { request.body.read }
  %i[get put delete post].each { |verb| send(verb, "/") { RECEIVER.call(env) } }
end

# It has the whole of the usual middleware, and protection from forgery.
class InRails < Rails::Application
  config.root = File.dirname(ENV.fetch("ROLCHAT_STORE").delete_prefix("sqlite:"))
  config.eager_load = false
  config.secret_key_base = "only-for-this-test"
  config.logger = Logger.new($stderr)
  config.action_controller.default_protect_from_forgery = true
  routes.append { mount RECEIVER, at: "/webhooks/rolchat" }
end

map("/rack") { run Rack::Lint.new(RECEIVER) }
map("/sinatra") { run InSinatra }
run InRails.initialize!
