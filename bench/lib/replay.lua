-- wrk script: requests a file of paths in a loop, and ends with its figures as a line of JSON.
--   wrk -t1 -s replay.lua URL -- FILE LINES_TO_SKIP
-- luacheck: globals init request done, read globals wrk
local requests, at = {}, 0

function init(args)
  -- Formatting each request would hold up every round.
  local after_path = wrk.format("GET", "/"):sub(#"GET /" + 1)
  for path in io.lines(args[1]) do
    requests[#requests + 1] = "GET " .. path .. after_path
  end
  at = tonumber(args[2])
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local errors = summary.errors
  print(('{"requests":%d,"seconds":%f,"p99":%.3f,"non2xx":%d,"socketErrors":%d}'):format(
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
