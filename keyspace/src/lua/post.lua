-- Writes a notice unless a later one is there.
local revision, value = ARGV[1], ARGV[2]
if tonumber(redis.call('HGET', KEYS[1], 'revision') or 0) < tonumber(revision) then
  redis.call('HSET', KEYS[1], 'revision', revision, 'value', value)
end
