-- Stores the edits that lead from one revision to the next and lists their new sets, if no others came first.
local manifest, inventory = KEYS[1], KEYS[2]
local head = redis.call('HMGET', manifest, 'revision', 'pending')
if head[1] ~= ARGV[1] or head[2] then
  return 0
end
redis.call('HSET', manifest, 'pending', ARGV[2], 'journal', ARGV[3])
for i = 4, #ARGV do
  redis.call('SADD', inventory, ARGV[i])
end
return 1
