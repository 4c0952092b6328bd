-- Shared by admit and enqueue. KEYS starts with the guards and the claim. ARGV starts with the
-- number of guards, then has a value and a time to live for each of those keys.
local claim = ARGV[1] + 1
local guards, clear = {}, true

local function add(n)
  local value = ARGV[2 * n]
  return redis.call('SET', KEYS[n], value, 'NX', 'PX', ARGV[2 * n + 1]) and value
    or redis.call('GET', KEYS[n])
end

for n = 1, claim - 1 do
  guards[n] = add(n)
  clear = clear and guards[n] == ARGV[2 * n]
end
