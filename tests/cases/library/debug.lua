-- The debug library.
local function try(...) print(pcall(...)) end
local function show(info, ...)
  local fields = {}
  for index, key in ipairs { ... } do fields[index] = tostring(info[key]) end
  print(table.concat(fields, " "))
end
local shared, other = "shared", "other"
local function sample(first, second, ...)
  local third = shared
  return third
end
show(debug.getinfo(sample), "what", "linedefined", "lastlinedefined", "currentline", "nups", "nparams", "isvararg", "namewhat")
show(debug.getinfo(print), "what", "source", "short_src", "linedefined", "nups", "isvararg")
show(debug.getinfo(sample, "L").activelines, 9, 10, 11, 12)
show(debug.getinfo(1), "what", "currentline", "istailcall")
local object = { method = function() show(debug.getinfo(1, "nt"), "name", "namewhat", "istailcall") end }
object:method();
(function() return object.method() end)()
print(debug.getinfo(100), debug.getinfo(0, "f").func == debug.getinfo) try(debug.getinfo, 1, "X")

print(debug.getlocal(sample, 2), debug.getlocal(sample, 3)) try(debug.getlocal, 100, 1)
;(function(plain, ...)
  local captured = 1
  local function read() return captured end
  print(debug.getlocal(1, 2)) print(debug.getlocal(1, -1)) print(debug.getlocal(1, -2), debug.getlocal(1, 50))
  print(debug.setlocal(1, 1, "new"), debug.setlocal(1, 2, 2), debug.setlocal(1, -1, "extra"), plain, read(), ...)
  for _ in pairs { 1 } do print(debug.getlocal(1, 7)) end
end)("old", "vararg")

local function reader() return other end
print(debug.getupvalue(sample, 1)) print(debug.getupvalue(sample, 2)) print(debug.setupvalue(sample, 1, "set"), shared)
print(debug.upvalueid(sample, 1) == debug.upvalueid(reader, 1), debug.upvalueid(sample, 2))
debug.upvaluejoin(reader, 1, sample, 1)
print(reader(), debug.upvalueid(sample, 1) == debug.upvalueid(reader, 1)) try(debug.upvaluejoin, reader, 2, sample, 1)

print(debug.getmetatable(setmetatable({}, { __metatable = false, tag = "real" })).tag, debug.getregistry()[2] == _G)
debug.setmetatable(1, { __index = math }) print((4).sqrt(4)) debug.setmetatable(1, nil)
print(debug.getuservalue(io.stdout), debug.setuservalue(io.stdout, 1), debug.setcstacklimit(100)) try(debug.setuservalue, 1, 1)

local chunk = assert(load([[
local function deep(n, act) if n == 0 then act() else deep(n - 1, act) end end
local function tail(...) return deep(...) end
tail(...)]], "=chunk"))
local co = coroutine.create(chunk)
coroutine.resume(co, 1, coroutine.yield)
print(debug.traceback(co, "suspended")) print(debug.getinfo(co, 1, "l").currentline, debug.getlocal(co, 2, 1))
co = coroutine.create(chunk)
coroutine.resume(co, 30, error)
print(debug.traceback(co))
print(coroutine.wrap(xpcall)(chunk, debug.traceback, 0, string.rep))
print(debug.traceback(object) == object, debug.traceback("message", 100))
-- The input is at its end, so the console returns at once.
print(debug.gethook(), debug.debug())
