-- Shared by enqueue and the queue's calls. KEYS ends with the queue's six keys:
--   PAYLOADS, STATES  hashes by job; a state is JSON: failures, claims, owner, reason, died_at
--   DUE, SINCE        pending jobs, scored by when they are due and by when they came
--   DEAD              dead jobs, all scored 0 so that they sort by key
--   OWNERS            a hash from each owner to its job
local PAYLOADS, STATES, DUE, SINCE, DEAD, OWNERS = unpack(KEYS, #KEYS - 5)

-- Milliseconds, with a fraction that keeps jobs in their order of arrival.
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

local function load(key)
  return cjson.decode(redis.call('HGET', STATES, key) or '{"failures":0,"claims":0}')
end

local function save(key, state)
  redis.call('HSET', STATES, key, cjson.encode(state))
end
