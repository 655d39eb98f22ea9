-- Each coroutine is resumed often enough for the rest of its functions to be compiled.
local ROUNDS = 3000
local yield = coroutine.yield

local function drive(name, body, reply)
  local co, digest = coroutine.create(body), 0
  for round = 1, ROUNDS do
    local results = table.pack(coroutine.resume(co, (reply or function(n) return n end)(round)))
    for i = 1, results.n do
      for _, byte in ipairs({ tostring(results[i]):byte(1, -1) }) do digest = (digest * 33 + byte) % 1000003 end
    end
  end
  print(name, digest, coroutine.status(co))
  return co
end

local function further(first, ...)
  local a, b = yield(first, ...)
  return a, b, select("#", ...), ...
end
drive("further arguments", function()
  for i = 1, math.huge do yield(further(table.unpack({ i, 2, 3, 4 }, 1, i % 5))) end
end)

local function passed_on(n) return yield(n, n + 1) end
local function replaced(n)
  local reply = yield(n)
  return passed_on(reply)
end
drive("tail calls", function()
  local total = 0
  while true do total = total + replaced(total % 1000) end
end)

drive("objects that are made before a yield", function()
  for i = 1, math.huge do
    local point, count = { x = i, y = i / 2 }, 0
    local function bump() count = count + 1 end
    bump()
    point.x = point.x + yield(point.y)
    bump()
    yield(point.x, count)
  end
end)

drive("replies that change their type", function()
  local total = 0
  while true do
    local a, b = yield(total)
    total = total + (a or -1) + (b or 0)
  end
end, function(round)
  if round < 2000 then return round elseif round < 2400 then return 0.5, "2" end
end)

local function fail_at_times()
  local guard <close> = setmetatable({}, { __close = function(_, problem) yield("closing", problem) end })
  local reply = yield("waiting")
  if reply % 7 == 0 then error(reply, 0) end
  return reply, guard ~= nil
end
drive("errors and closing", function()
  while true do yield(pcall(fail_at_times)) end
end)

local function walk(depth)
  if depth == 0 then return yield(0) end
  local left = walk(depth - 1)
  local middle = yield(left)
  return (left + middle + walk(depth - 1)) % 1000
end
drive("recursion", function() return walk(10) end)

local function inner(n)
  local doubled = n * 2
  local reply = yield(doubled)
  return reply + doubled
end
local waiting = drive("frames", function()
  local sum = 0
  while true do sum = inner(sum % 100) + 1 end
end)
print(debug.getinfo(waiting, 1, "l").currentline, debug.getinfo(waiting, 2, "l").currentline)
print(debug.getlocal(waiting, 1, 2))
debug.setlocal(waiting, 1, 2, 0.25)
print(coroutine.resume(waiting, 1))
local lines = {}
debug.sethook(waiting, function(_, line) lines[#lines + 1] = line end, "l")
print(coroutine.resume(waiting, 1))
print(table.concat(lines, " "))

print(pcall(inner, 1))
print(coroutine.wrap(function() return pcall(string.gsub, "a", ".", function() return inner(1) end) end)())
