-- Moves the head once its edits have been carried out. Returns 0 if the version is gone.
local manifest, to, growth, is_whole = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'
if redis.call('HGET', manifest, 'pending') == to then
  redis.call('HDEL', manifest, 'pending', 'journal')
  redis.call('HSET', manifest, 'revision', to)
  redis.call('HINCRBY', manifest, 'phrases', growth)
  if not is_whole then
    redis.call('HSET', manifest, 'lost', 1)
  end
end
return redis.call('EXISTS', manifest)
