-- ARGV is the call's name, then its arguments.
local calls = {}

-- At maxmemory Redis refuses a script only if its first write can add data. The calls of a worker
-- start with a deletion, so that a full Redis can still be drained.
local function disown(owner)
  local key = redis.call('HGET', OWNERS, owner)
  redis.call('HDEL', OWNERS, owner)
  return key
end

local function lease(key, owner, ttl)
  redis.call('HSET', OWNERS, owner, key)
  redis.call('ZADD', DUE, now + ttl, key)
end

local function fail(owner, key)
  local state = load(key)
  if state.owner == owner then
    disown(owner)
    return { failures = state.failures + 1, claims = 0 }
  end
end

local function forget(key)
  redis.call('ZREM', DUE, key)
  redis.call('ZREM', SINCE, key)
  redis.call('ZREM', DEAD, key)
  redis.call('HDEL', STATES, key)
  redis.call('HDEL', PAYLOADS, key)
end

function calls.take(owner, ttl)
  local key = redis.call('HGET', OWNERS, owner)
    or redis.call('ZRANGEBYSCORE', DUE, '-inf', now, 'LIMIT', 0, 1)[1]
  if not key then
    return false
  end
  local state = load(key)
  disown(state.owner or owner)
  if state.owner ~= owner then
    state.owner, state.claims = owner, state.claims + 1
    save(key, state)
  end
  lease(key, owner, ttl)
  return { key, redis.call('HGET', PAYLOADS, key) or '', state.failures, state.claims }
end

function calls.extend(owner, key, ttl)
  if load(key).owner ~= owner then
    return 0
  end
  disown(owner)
  lease(key, owner, ttl)
  return 1
end

-- KEYS starts with the entry's key.
function calls.done(owner, key, value, ttl)
  disown(load(key).owner or owner)
  redis.call('SET', KEYS[1], value, 'PX', ttl)
  forget(key)
end

function calls.retry(owner, key, delay)
  local state = fail(owner, key)
  if state then
    save(key, state)
    redis.call('ZADD', DUE, now + delay, key)
  end
end

function calls.bury(owner, key, reason)
  local state = fail(owner, key)
  if state then
    state.reason, state.died_at = reason, math.floor(now)
    save(key, state)
    redis.call('ZADD', DEAD, 0, key)
    redis.call('ZREM', DUE, key)
    redis.call('ZREM', SINCE, key)
  end
end

function calls.dead(after, limit)
  local jobs = {}
  for n, key in ipairs(redis.call('ZRANGEBYLEX', DEAD, '(' .. after, '+', 'LIMIT', 0, limit)) do
    local state = load(key)
    local payload = redis.call('HGET', PAYLOADS, key) or ''
    jobs[n] = { key, payload, state.failures, state.reason or '', state.died_at or 0 }
  end
  return jobs
end

function calls.redrive(key)
  if not redis.call('ZSCORE', DEAD, key) then
    return 0
  end
  redis.call('ZADD', SINCE, now, key)
  redis.call('ZADD', DUE, now, key)
  save(key, { failures = 0, claims = 0 })
  return redis.call('ZREM', DEAD, key)
end

function calls.discard(key)
  if not redis.call('ZSCORE', DEAD, key) then
    return 0
  end
  forget(key)
  return 1
end

function calls.backlog()
  local oldest = redis.call('ZRANGE', SINCE, 0, 0, 'WITHSCORES')[2]
  local age = oldest and math.max(now - oldest, 0) or false
  return { redis.call('ZCARD', SINCE), age, redis.call('ZCARD', DEAD) }
end

return calls[ARGV[1]](unpack(ARGV, 2))
