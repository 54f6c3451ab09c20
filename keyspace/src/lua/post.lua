-- Writes a notice unless a later one is there.
if revision <= tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'revision', ARGV[1], 'value', ARGV[2], 'history', history)
end
