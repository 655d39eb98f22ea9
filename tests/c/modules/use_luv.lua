-- An event loop that calls back into Lua, coroutines that wait for it, and engines on its threads.
local uv = require("luv")

local ticks, idle = 0, uv.new_idle()
idle:start(function()
  ticks = ticks + 1
  if ticks == 20000 then idle:close() end
end)

local function await(start)
  local task = coroutine.running()
  start(function(...) assert(coroutine.resume(task, ...)) end)
  return coroutine.yield()
end

local log = {}
coroutine.wrap(function()
  local ends = uv.pipe()
  local reader, writer = uv.new_pipe(), uv.new_pipe()
  reader:open(ends.read)
  writer:open(ends.write)
  for round = 1, 3 do
    await(function(wake) writer:write("piece " .. round, wake) end)
    log[#log + 1] = select(2, await(function(wake) reader:read_start(function(...) reader:read_stop() wake(...) end) end))
  end
  reader:close()
  writer:close()
  local function sum(count)
    local total = 0
    for number = 1, count do total = total + number end
    return total
  end
  log[#log + 1] = await(function(wake)
    WORK = uv.new_work(sum, wake)
    WORK:queue(100000)
  end)
end)()

uv.run()
print(ticks, table.concat(log, ", "))
print(pcall(uv.timer_start, "no timer"))
