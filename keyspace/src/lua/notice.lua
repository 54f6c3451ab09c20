-- Returns a notice's revision, whether it was posted in this history, and its value if that is news.
local is_news = revision > tonumber(ARGV[1])
return { stored[1] or '0', stored[2] == history and 1 or 0, is_news and redis.call('HGET', KEYS[1], 'value') }
