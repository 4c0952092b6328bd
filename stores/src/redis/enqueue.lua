-- Redis does not undo a script that fails half way, on a denied command for one. So each write
-- that says "this is here" comes after the writes that it stands for, and admit.lua's claim is last.
if clear and call('EXISTS', KEYS[claim]) == 0 then
  local key, payload = ARGV[#ARGV - 1], ARGV[#ARGV]
  if redis.call('HEXISTS', STATES, key) == 0 then
    redis.call('HSET', PAYLOADS, key, payload)
    redis.call('ZADD', SINCE, now, key)
    redis.call('ZADD', DUE, now, key)
    save(key, { failures = 0, claims = 0 })
  end
end
