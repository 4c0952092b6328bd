# frozen_string_literal: true

# Reads a request as JSON, and then for each line that names a contender, prints its microseconds.
require "json"
require "openssl"
require "rolchat_webhooks"

body, headers, count, secret = JSON.parse($stdin.gets).values_at("body", "headers", "count", "secret")
verifier = RolChat::Webhooks::Verifier.new(secret)
keyed = OpenSSL::HMAC.new(secret, "SHA256")

def check(headers)
  timestamp = headers["x-rolchat-timestamp"]
  raise "stale" if (Time.now.to_i - Integer(timestamp, 10)).abs > 300
  raise "forged" unless OpenSSL.fixed_length_secure_compare("sha256=#{yield timestamp}", headers["x-rolchat-signature"])
end

contenders = {
  "ours" => -> { verifier.verify(body, headers) },
  "by hand" => -> { check(headers) { |time| OpenSSL::HMAC.hexdigest("SHA256", secret, "#{time}.#{body}") } },
  "by hand, tuned" => -> { check(headers) { |time| (keyed.dup << time << "." << body).hexdigest } }
}
$stdout.sync = true
$stdin.each_line(chomp: true) do |name|
  verify = contenders.fetch(name)
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_microsecond)
  count.times { verify.call }
  puts (Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_microsecond) - start) / count
end
