# frozen_string_literal: true

# It stands here because the gem carries the Rust workspace that it is built from.
workspace = File.read(File.join(__dir__, "Cargo.toml"))
crates = workspace[/^members = \[(.*?)\]/m, 1].scan(/"(.*?)"/).join(",")

Gem::Specification.new do |gem|
  gem.name = "rolchat-webhooks"
  gem.version = workspace[/^version = "(.*?)"/, 1]
  gem.summary = "Verify, deduplicate and handle RolChat webhooks"
  gem.authors = ["The rolchat-webhooks contributors"]
  gem.licenses = %w[MIT Apache-2.0]
  gem.required_ruby_version = ">= 3.1"
  gem.files = Dir["Cargo.{toml,lock}", "LICENSE-*", "{#{crates}}/{Cargo.toml,build.rs,src/**/*.*}",
                  "bindings-ruby/{*.rb,lib/**/*.rb,sig/*.rbs}", base: __dir__]
  gem.require_paths = ["bindings-ruby/lib"]
  gem.extensions = ["bindings-ruby/extconf.rb"]
  gem.metadata["rubygems_mfa_required"] = "true"
end
