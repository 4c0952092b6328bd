if clear and call('SET', KEYS[claim], ARGV[2 * claim], 'NX', 'PX', ARGV[2 * claim + 1]) then
  return false
end
return call('MGET', unpack(KEYS, 1, claim))
