-- Moves the head from one revision to the next, with the families that changed between them.
local from, to = ARGV[1], ARGV[2]
if head[1] ~= from then
  return 0
end
if #ARGV > 2 then
  local scored = {}
  for i = 3, #ARGV, 2 do
    scored[i - 2], scored[i - 1] = to, ARGV[i]
  end
  redis.call('HSET', families, unpack(ARGV, 3))
  count = count + redis.call('ZADD', changed, unpack(scored))
end
redis.call('HSET', manifest, 'revision', to, 'changed', count)
return 1
