# frozen_string_literal: true

# The name that Bundler requires.
require_relative "rolchat_webhooks"
