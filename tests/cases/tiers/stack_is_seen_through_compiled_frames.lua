-- Tracebacks, error levels and debug.getinfo see the same calls whichever tier runs them.
local function describe()
  local lines = {}
  for level = 2, math.huge do
    local info = debug.getinfo(level, "nSltu")
    if not info or info.what == "main" then break end
    lines[#lines + 1] = table.concat({ info.what, info.namewhat, tostring(info.name), info.currentline, tostring(info.istailcall), info.nups }, " ")
  end
  return table.concat(lines, " | ")
end
local function trace() return (debug.traceback("", 2):gsub("\n\t[^\n]*main chunk.*", ""):gsub("\n\t", " | ")) end
local function blame() return select(2, pcall(error, "x", 3)) .. select(2, pcall(error, "y", 4)) end
local function owner() local f = debug.getinfo(2, "f").func return type(f) .. debug.getinfo(f, "S").linedefined end

local look
local function leaf(n) return (look()), n end
local function small(n) return (leaf(n)) end
local function tail(n) return leaf(n) end
local function tails(n) return tail(n) end
local function many(...) return (tails(...)) end
local function many_tail(...) return many(...) end
local function guarded(n) return select(2, pcall(small, n)) end
local function closing(n) local function inner() return (look()), n end return (inner()) end
local object = setmetatable({}, { __index = function(_, n) return (tail(n)) end })
local function indexing(n) return (object[n]) end
local function looping(n) local seen for i = 1, 30 do seen = small(i) end return seen, n end
local function tail_looping(n) return looping(n) end
local function resuming(n)
  local outer = coroutine.running()
  return (coroutine.wrap(function() return debug.getinfo(outer, 1, "l").currentline + debug.getinfo(outer, 2, "l").currentline end)()), n
end

for _, way in ipairs { describe, trace, blame, owner } do
  look = way
  for _, route in ipairs { small, tails, many_tail, guarded, closing, indexing, tail_looping, resuming } do
    local function start(n) return (route(n)) end
    local first
    for n = 1, 40 do
      local seen = start(n)
      first = first or seen
      assert(seen == first, seen)
    end
    print(first)
  end
end
