-- Marks a version as incomplete, unless it has been deleted.
if redis.call('EXISTS', KEYS[1]) == 1 then
  redis.call('HSET', KEYS[1], 'lost', 1)
end
