-- Edits one set, unless this revision or a later one has. Returns 0 if the set is missing.
local stamp, to, is_new, last_removed = ARGV[1], ARGV[2], ARGV[3] == '1', 4 + ARGV[4]
local written = redis.call('ZSCORE', KEYS[1], stamp)
if not written and not is_new then
  return 0
end
if not written or tonumber(written) < tonumber(to) then
  redis.call('ZADD', KEYS[1], to, stamp)
  for i = 5, last_removed do
    redis.call('ZREM', KEYS[1], ARGV[i])
  end
  for i = last_removed + 1, #ARGV, 2 do
    redis.call('ZADD', KEYS[1], ARGV[i], ARGV[i + 1])
  end
end
return 1
