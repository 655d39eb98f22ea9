-- Hooks see the same events whether or not the code has been hot.
local function trace(title, mask, source, ...)
  local chunk, seen = assert(load(source, "=traced")), {}
  for _ = 1, 30 do pcall(chunk, ...) end
  debug.sethook(function(event, line)
    local info = debug.getinfo(2, "nS")
    if info.short_src ~= "traced" and info.what ~= "C" then return end
    seen[#seen + 1] = line or event:gsub(" ", "-") .. ":" .. (info.name or "?")
  end, mask)
  pcall(chunk, ...)
  debug.sethook()
  print(title, table.concat(seen, " "))
end

trace("branches", "l", [[
local n = ...
if n > 5 then
  n = 1
elseif n > 1 then
  n = 2
else
  n = 3
end
return n]], 3)
trace("loops", "l", [[
local n = 0
while n < 2 do
  n = n + 1
end
repeat
  local captured = n
  n = (function() return captured - 1 end)()
until n == 0
for i = 1, 2 do n = i end
for _, v in ipairs {1, 2} do
  if v == 2 then break end
end
for k in pairs {a = 1} do
  goto continue
  ::continue::
end]])
trace("expressions over lines", "l", [[
local t = {
  1,
  x = math.abs(
    -2),
}
return t.x
  + t[1],
  "a" ..
  t.x]])
trace("captured parameters", "l", [[
local function outer(a)
  return function()
    return a
  end
end
return outer(1)()]])
trace("library calls", "cr", "local t = {} table.insert(t, math.floor(1.5)) return (select('#', type(t)))")
trace("iterators", "cr", "for _ in pairs {1} do end for _ in ipairs {1} do end")
trace("tail calls", "cr", "local function g() return math.abs(1) end local function f() return g() end f()")
trace("errors", "cr", "local function f() error('x') end pcall(f) xpcall(f, function() end)")
trace("metamethods", "cr", [[
local t = setmetatable({}, {__index = function() end, __add = rawequal, __call = function() end, __close = type})
local x <close> = t
return t.x, t + t, t(), 1]])
trace("callbacks", "cr", "table.sort({2, 1}, function(a, b) return a < b end) string.gsub('a', '.', string.upper)")

-- What is received and returned.
local function pass(a, b, ...) return b, ... end
debug.sethook(function(event)
  local info, values = debug.getinfo(2, "rf"), {}
  if info.func ~= pass and info.func ~= math.max then return end
  for i = 1, info.ntransfer do values[i] = tostring((select(2, debug.getlocal(2, info.ftransfer + i - 1)))) end
  print(event, table.concat(values, ","))
end, "cr")
local results = {pass(1, 2, 3, math.max(4, 5))}
debug.sethook()
print(table.unpack(results))

-- A hook at every step disturbs neither open values nor a traversal.
local map, visited = {a = 1, b = 2, c = 3, d = 4, 10, 20}, 0
for _ in pairs(map) do
  visited = visited + 1
  if visited % 2 == 1 then debug.sethook(function() collectgarbage() end, "clr", 1) else debug.sethook() end
end
debug.sethook(function() collectgarbage() end, "clr", 1)
local function spread(...) local x <close> = setmetatable({}, {__close = function() end}) return ... end
local list = {spread(spread(1, {2}, ("3"):rep(50)))}
local hook, mask, count = debug.gethook()
debug.sethook()
print(visited, #list, list[2][1], #list[3], type(hook), mask, count, debug.gethook())

-- A hook can change a local, and its error goes to the hooked code.
local function answer()
  local value = 1
  return value
end
debug.sethook(function()
  if debug.getinfo(2, "f").func == answer and debug.getlocal(2, 1) == "value" then debug.setlocal(2, 1, 42) end
end, "l")
local changed = answer()
local calls = 0
debug.sethook(function()
  if debug.getinfo(2, "f").func == answer then calls = calls + 1 error("from the hook", 0) end
end, "c")
local _, first = pcall(answer)
local _, second = pcall(answer)
debug.sethook()
print(changed, first, second, calls)

-- Each coroutine has its own hook, which cannot yield.
local lines = {}
local co = coroutine.create(load("local a = coroutine.yield()\nlocal b = a\nreturn b"))
debug.sethook(co, function(_, line) lines[#lines + 1] = line end, "l")
coroutine.resume(co)
print(debug.gethook(), select(2, debug.gethook(co)))
print(coroutine.resume(co, 7))
print(table.concat(lines, " "))
co = coroutine.create(answer)
debug.sethook(co, coroutine.yield, "l")
print(coroutine.resume(co))
print(pcall(debug.sethook, print))
print(pcall(debug.sethook, 1, "l"))
