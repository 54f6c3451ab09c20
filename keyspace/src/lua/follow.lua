-- Returns a revision, and every family whose last change is after the given revision and not after that one.
local after, page = '(' .. ARGV[1], ARGV[2]
local upto = redis.call('ZRANGEBYSCORE', changed, after, '+inf', 'WITHSCORES', 'LIMIT', page, 1)[2] or head[1]
local keys = redis.call('ZRANGEBYSCORE', changed, after, upto)
return { upto, #keys > 0 and redis.call('HMGET', families, unpack(keys)) or {} }
