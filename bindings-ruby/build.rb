# frozen_string_literal: true

# Builds the native half for the Ruby that runs this, into the folder given or else into lib/.
require "fileutils"
require "rbconfig"
require "tmpdir"

def build(target)
  profile = ENV.fetch("ROLCHAT_PROFILE", "release")
  link = RUBY_PLATFORM.include?("darwin") ? %w[-- -C link-arg=-Wl,-undefined,dynamic_lookup] : []
  built = system({ "RUBY" => RbConfig.ruby }, "cargo", "rustc", "--quiet", "--locked", "--profile", profile,
                 "--target-dir", target, *link, chdir: __dir__)
  abort "rolchat-webhooks needs Rust 1.89 or later, a C compiler, libclang and Ruby's headers" unless built
  File.join(target, profile.sub("dev", "debug"), "librolchat_webhooks_ruby.#{RbConfig::CONFIG['SOEXT']}")
end

Dir.mktmpdir do |scratch|
  library = build(ENV.fetch("CARGO_TARGET_DIR", ARGV.empty? ? File.expand_path("../target", __dir__) : scratch))
  folder = File.join(ARGV.fetch(0, File.join(__dir__, "lib")), "rolchat_webhooks", RUBY_VERSION[/\d+\.\d+/])
  FileUtils.mkdir_p(folder)
  FileUtils.install(library, File.join(folder, "native.#{RbConfig::CONFIG['DLEXT']}"))
end
