-- What has changed in the operators and the library.
print(_VERSION, math.pow, math.log10, debug.setcstacklimit, math.ldexp(1, 3))
print(0.1, 1 / 3, 0.1 + 0.2, 1e15, 1e14, 2 ^ 53, -1e100, 5e-324, 100 / 7 .. "", table.concat {1 / 3})
io.write(1.0, " ", 2 ^ 63, " ", 1 / 3, "\n")
print(pcall(error))
print(xpcall(error, function(problem) print(problem) end))
print(coroutine.resume(coroutine.create(error)))
print(pcall(function() local less = setmetatable({}, {__lt = function() return true end}) return less <= less end))

local function chain(length, f)
  for _ = 1, length do f = setmetatable({}, {__call = f}) end
  return f
end
local function extra(...) return debug.getinfo(1, "t").extraargs, select("#", ...) end
print(chain(15, extra)("own"))
print(pcall(chain(16, extra)))
print(pcall(function() local rep = chain(1, string.rep) rep(2) end))

local function closer(name)
  return setmetatable({}, {__close = function(_, ...) print(name, select("#", ...), ...) end})
end
do local <close> it = closer "scope" end
pcall(function() local <close> it = closer "error" error("why", 0) end)
for _ in pairs(setmetatable({}, {__pairs = function() return next, {1}, nil, closer "pairs" end})) do end
print(select("#", pairs {}))

local function closes_itself(last)
  local <close> outer = last
  string.gsub("a", "a", function() pcall(function() local <close> inner = closer "inner" coroutine.close() end) end)
  print "not reached"
end
local job = coroutine.create(closes_itself)
print(coroutine.resume(job, closer "outer"), coroutine.status(job))
print(coroutine.resume(coroutine.create(closes_itself), setmetatable({}, {__close = function() error("late", 0) end})))
print(pcall(coroutine.close))

print(#table.create(100, 100), pcall(table.create, -1))
print(utf8.offset("aé€", 3))
print(utf8.offset("aé€", 0, 3))
print(utf8.offset("aé€", 4))
print(utf8.offset("aé€", 5))
print(collectgarbage("param", "pause", 333), collectgarbage("param", "pause"), collectgarbage("param", "stepsize"))
print(pcall(collectgarbage, "setpause"))
print(string.packsize "c4000000000", pcall(string.dump, print))
print(pcall(load, "", "", "B"))
print(pcall(load(string.dump(function() return {} + 1 end, true))))
print((debug.traceback("here", 0):match("^.-\n.-\n(.-)\n")))

local function line_teller()
  return setmetatable({}, {__close = function() print("closed on line", debug.getinfo(2, "l").currentline) end})
end
for _ in next, {1}, nil, line_teller() do
  local <close> inner = line_teller()
  if inner then break end
end
