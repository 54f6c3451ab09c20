-- Opens every script on a version's changes. Redis may evict any key, so the three must agree.
local manifest, changed, families = KEYS[1], KEYS[2], KEYS[3]
local head = redis.call('HMGET', manifest, 'revision', 'changed')
local count = tonumber(head[2])
if not count or redis.call('ZCARD', changed) ~= count or redis.call('HLEN', families) ~= count then
  return false
end
