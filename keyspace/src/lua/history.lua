-- Opens every script on a notice. The replication id changes whenever Redis restarts or fails over, which is when
-- it may have gone back in time. A Redis that hides the id is taken at its word.
local info = redis.pcall('INFO', 'replication')
local history = type(info) == 'string' and info:match('master_replid:(%x+)') or ''
local stored = redis.call('HMGET', KEYS[1], 'revision', 'history')
local revision = tonumber(stored[1] or 0)
