-- For wrk: each connection asks for one of a file's queries, and then waits so many milliseconds.
-- luacheck: globals init request delay wrk

local requests, pause = {}, 0

function init(arguments)
  pause = tonumber(arguments[2])
  for query in io.lines(arguments[1]) do
    local encoded = query:gsub("%W", function(byte) return ("%%%02X"):format(byte:byte()) end)
    requests[#requests + 1] = wrk.format("GET", "/api/v1/autocomplete?q=" .. encoded)
    if #requests == 5000 then break end
  end
end

function request() return requests[math.random(#requests)] end

function delay() return pause end
