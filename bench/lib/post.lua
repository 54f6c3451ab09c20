-- wrk script: posts each line of a file as a body, in a loop.
--   wrk -t1 -s post.lua URL -- FILE TOKEN
-- luacheck: globals init request, read globals wrk
local requests, at = {}, 0

function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { Authorization = "Bearer " .. args[2] }, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
