-- Shared by admit and enqueue. KEYS starts with the guards and the claim. ARGV starts with the
-- number of guards, then has a value and a time to live for each of those keys.
--
-- The reply is nil if the claim was written, and otherwise what each key holds.
local call, claim, clear = redis.call, ARGV[1] + 1, true

for n = 1, claim - 1 do
  if not call('SET', KEYS[n], ARGV[2 * n], 'NX', 'PX', ARGV[2 * n + 1]) then
    clear = clear and call('GET', KEYS[n]) == ARGV[2 * n]
  end
end
