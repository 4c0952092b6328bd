return { guards, clear and add(claim) or redis.call('GET', KEYS[claim]) }
