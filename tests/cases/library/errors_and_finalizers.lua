-- Protected calls, handlers, variables closed by errors, finalizers, and the end of the program.
local function closing(name, act)
  return setmetatable({}, { __close = function(_, err) print("close", name, err); if act then act() end end })
end

print(pcall(pcall)) print(pcall(nil)) print(pcall(xpcall, print)) print(xpcall(math.max, print, 1, 3))
print(xpcall(error, function(err) return err + 1, "dropped" end, 1))
local tries = 0
print(xpcall(error, function(err) tries = tries + 1; if tries < 3 then error(err + 1) end; return err end, 1))

local function inner()
  local a <close> = closing("a", function() error("replaced", 0) end)
  local none <close> = nil
  local b <close> = closing("b")
  local function capture() return b end
  for _ in next, { 1 }, nil, closing("loop") do error("first", 0) end
end
local function outer(...)
  do local done <close> = closing("done") end
  local c <close> = closing("c")
  inner()
end
print(pcall(outer, 1, 2))
print(xpcall(outer, function(err) return "<" .. err .. ">" end))

local step = coroutine.wrap(function()
  return pcall(function()
    local _ <close> = closing("yielding", function() coroutine.yield("paused") end)
    error("late", 0)
  end)
end)
print(step()) print(step())

local function doom(finalizer) setmetatable({}, { __gc = finalizer }) end
collectgarbage("stop")
doom(function() print("second", collectgarbage(), coroutine.isyieldable()) end)
doom(function() error("ignored") end)
doom(function() print("first", debug.getinfo(1).namewhat, debug.getinfo(1).name) end)
collectgarbage()
collectgarbage("restart")

collectgarbage("incremental")
local weak, cycle_ended = setmetatable({}, { __mode = "k" }), false
local key = {}
weak[key] = true
collectgarbage()
key = nil
doom(function() cycle_ended = true end)
repeat local _ = {} until cycle_ended
print(next(weak))

KEPT = setmetatable({}, { __gc = function() print("finalized at exit") end })
local last <close> = closing("last")
coroutine.wrap(os.exit)(true, true)
