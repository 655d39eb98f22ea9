-- The basic functions, their edges and their errors.
local function try(...) print(pcall(...)) end
local function placeless(ok, message) return ok, (message:gsub("^.-:(%d+):", "line %1:")) end

print(_VERSION, _G._G == _G, assert(1, 2, 3))
try(assert) try(assert, false) try(assert, nil, "why") try(assert, false, 42)
print(placeless(pcall(function() assert(false) end)))
print(placeless(pcall(function() error("here") end)))
local function blame() error("caller", 2) end
print(placeless(pcall(function()
  blame()
end)))
try(error, "bare", 0) try(error, "far", 1000) try(error) try(error, 12)

print(type(nil), type(true), type(1), type("s"), type({}), type(print), type(io.stdout), type(coroutine.running()))
try(type)
print(select("#"), select("#", nil, nil), select(2, "a", "b", "c"), select(-2, "a", "b", "c"))
print(select(9, "a")) try(select, 0) try(select, -2, "a")
print(tonumber(" 0x10 "), tonumber("1e2"), tonumber("1 2"), tonumber({}), tonumber("zz", 36), tonumber("8", 8))
try(tonumber) try(tonumber, 1, 10) try(tonumber, "1", 37)

local named = setmetatable({}, { __tostring = function() return "named" end })
print(tostring(nil), tostring(1.0), tostring(-0.0), tostring(named), named, 1, named)
print(tostring(setmetatable({}, { __name = "Point" })):match("^Point: 0x%x+$") ~= nil)
try(tostring, setmetatable({}, { __tostring = function() return {} end }))

local guarded = setmetatable({}, { __metatable = "mine", __index = rawlen, __len = error, __eq = error })
print(getmetatable(guarded), getmetatable(1), getmetatable("").__index == string)
try(setmetatable, guarded, {}) try(setmetatable, {}) try(setmetatable, 1, {})
print(rawget(guarded, 1), rawlen(rawset(guarded, 1, "x")), rawlen("abc"), rawequal(guarded, {}), rawequal(1, 1.0))
try(rawlen, 1) try(rawset, {}, nil, 1) try(rawget, {})

print(next({}), next({ 10, 20 }, 1), pairs({}) == next) try(next, {}, 1) try(pairs)
for key, value in pairs(setmetatable({}, { __pairs = function() return ipairs({ "p" }) end })) do print(key, value) end
for index, value in ipairs(setmetatable({}, { __index = function(_, i) return i < 3 and i * i or nil end })) do
  print(index, value)
end

print(load("return 1 + ...")(2), load("return x", "name", "t", { x = "own" })(), load("return +", "=chunk"))
print(load("return 1", "name", "b")) print(load("\27Lua", "name", "t")) print(pcall(load("return x", "=c", "t", nil)))
local pieces = { "return ", 4, "2" }
print(load(function() return table.remove(pieces, 1) end)())
try(load, function() error("unreadable", 0) end) try(load, {})
local path = os.tmpname()
assert(io.open(path, "w")):write("\xef\xbb\xbf#!/usr/bin/env lua\r\nreturn debug.getinfo(1).currentline, x"):close()
print(dofile(path)) print(loadfile(path, "t", { x = "x", debug = debug })())
os.remove(path)
print(loadfile("no such file.lua")) try(dofile, "no such file.lua")

print(collectgarbage(), math.type(collectgarbage("count")), collectgarbage("step", 1000000) ~= nil)
print(collectgarbage("stop"), collectgarbage("isrunning"), collectgarbage("restart"), collectgarbage("isrunning"))
collectgarbage("incremental")
print(collectgarbage("generational"), collectgarbage("incremental", 160), collectgarbage("setpause", 200))
print(collectgarbage("setstepmul", 402), collectgarbage("setstepmul", 100)) try(collectgarbage, "what")
warn("silent ", "while off") warn("@unknown") try(warn) try(warn, "a", {})
