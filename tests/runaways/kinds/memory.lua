-- small tables in a list
local t = {} for i = 1, 1e9 do t[i] = {i} end

-- short strings
local t = {} for i = 1, 1e9 do t[i] = "" .. i end

-- coroutines that grow once they are old
local function dive(n) if n == 0 then coroutine.yield() else dive(n - 1) end end
local t = {}
while true do
  for i = 1, 20 do t[#t + 1] = coroutine.wrap(dive) end
  collectgarbage("step")
  for i = #t - 19, #t do t[i](3e4) end
end

-- coroutines that resume one another
local function dive(n) if n == 0 then coroutine.wrap(dive)(1e5) else dive(n - 1) end end dive(0)

-- coroutines that hold many values
local s, t = ("a"):rep(1e5), {}
while true do t[#t + 1] = coroutine.wrap(function(...) coroutine.yield() end) t[#t](s:byte(1, -1)) end

-- buffers of gsub within gsub
local piece = ("a"):rep(1e6)
local function f() local n = 0 piece:gsub(".", function() n = n + 1 return n < 6 and piece or f() end) end f()

-- an endless reader
local piece = ("x = 1 "):rep(1000) assert(load(function() return piece end))

-- a long source
assert(load(("f{}"):rep(2e6)))

-- a long expression
assert(load("local a return " .. ("a<"):rep(3e6) .. "a"))

-- many functions
assert(load(("f=function()end "):rep(4e5)))

-- a long name that many functions are called by
assert(load("local k <const> = '" .. ("k"):rep(1e6) .. "' " .. ("t[k] = function() end "):rep(1e4)))

-- many variables to close at many exits
assert(load(("local a <close> = nil "):rep(190) .. ("do return end "):rep(1e5)))

-- many chunks
local source, t = ("x = x + 1 "):rep(100), {} while true do t[#t + 1] = assert(load(source)) end

-- inline caches
local objects = {} for i = 1, 4 do objects[i] = load("return {x = 1, a" .. i .. " = 1}")() end
local source, t = "local t, a = ... " .. ("a = t.x "):rep(1000), {}
while true do t[#t + 1] = assert(load(source)) for i = 1, 4 do t[#t](objects[i]) end end

-- a dump that repeats a long constant
local names = {} for i = 1, 150 do names[i] = "a" .. i end
local source = "local a <const> = '" .. ("a"):rep(3e6) .. "' local " .. table.concat(names, " <const> = a local ")
string.dump(assert(load(source .. " <const> = a return function() return {" .. table.concat(names, ",") .. "} end"))())

-- a traceback that repeats a long name
local function f(n) if n == 0 then return debug.traceback() end return (f(n - 1)) end
package.loaded[("m"):rep(4e6)] = f f(20)

-- os.date
os.date(("%c"):rep(4e6))

-- a long list for table.concat
local s, t = ("a"):rep(1e6), {} for i = 1, 1e4 do t[i] = s end table.concat(t)

-- keys in every order
local t = {}
local add = {} for i = 1, 30 do add[i] = load("local t = ... t.k" .. i .. " = 1") end
while true do local o = {} for _ = 1, 20 do add[math.random(30)](o) end t[#t + 1] = o end

-- a chain of weak keys
local t, first = setmetatable({}, {__mode = "k"}), {}
local key = first while true do t[key] = {} key = t[key] end

-- with files: an endless file to load
error(select(2, loadfile("/dev/zero")):gsub(".*Cannot allocate memory", "not enough memory"), 0)
