-- string.dump, and loading what it wrote.
local function try(...) print(pcall(...)) end
local function copy(original, strip) return assert(load(string.dump(original, strip), "unused", "b")) end
local function upvalues(subject)
  local names = {}
  for index = 1, debug.getinfo(subject, "u").nups do names[index] = debug.getupvalue(subject, index) end
  return table.concat(names, " ")
end

print(copy(load("return 1 + ..., _VERSION"))(2))
print(copy(function(a, ...) return select("#", ...), a, "\0\255", [[
long]] end)("first", nil, nil))
local object = { size = 3 }
function object:twice() return self.size * 2 end
print(copy(object.twice)(object), copy(copy(object.twice, true))(object))
try(string.dump, print) try(string.dump) print(load(string.dump(try), "name", "t"))

-- Upvalues are fresh: the first is the environment, and the others are nil.
local count, step = 10, 5
local function advance() count = count + step; return function() return count end end
local fresh = copy(advance)
print(upvalues(fresh), select(2, debug.getupvalue(fresh, 1)) == _G, select(2, debug.getupvalue(fresh, 2)))
debug.setupvalue(fresh, 1, 0) debug.setupvalue(fresh, 2, 1)
for _ = 1, 500 do fresh() end
print(fresh()(), count)
debug.upvaluejoin(fresh, 1, advance, 1)
print(fresh()(), count, load(string.dump(function() return x end), "", "b", { x = "own" })())

-- Compile-time constants go along, also for the functions inside.
local none <const> = nil
local yes <const> = true
local least <const> = -0x7fffffffffffffff - 1
local third <const> = 1 / 3
local bytes <const> = "a\0\255"
local outer = copy(function() return function() return none, yes, least, third == 1 / 3, #bytes end end)
print(upvalues(outer), outer()()) print(copy(outer(), true)())

local failing = load([[
local shared
return function
  (argument) -- a comment
  local own = { --[=[ a long
  comment ]=] "two\
lines", 1 .. 2, - -3 }
  if argument == 1 then return own.absent.field end
  if argument == 2 then return shared() end
  if argument == 3 then return argument() end
  if argument == 4 then error("raised") end
  if argument == 5 then return debug.getlocal(1, 1) end
  return own[1], own[2], own[3], debug.getinfo(1, "l").currentline, debug.traceback():match("\n\t([^\n]*)")
end]], "@original.lua")()
for _, strip in ipairs { false, true } do
  local loaded = copy(failing, strip)
  debug.setupvalue(loaded, 1, nil) debug.setupvalue(loaded, 2, _G)
  local info = debug.getinfo(loaded, "SL")
  print(info.source, info.short_src, info.what, info.linedefined, info.lastlinedefined, info.activelines[7])
  print(upvalues(loaded), debug.getlocal(loaded, 1))
  for argument = 1, 6 do try(loaded, argument) end
end
try(copy(load("return absent.field"), true))
print(string.dump(failing, true):find("comment"), string.dump(try):find("upvalues"))

local dump, cut = string.dump(failing), 0
for length = 1, #dump - 1 do
  cut = cut + (select(2, load(dump:sub(1, length))) == "binary string: bad binary format (truncated chunk)" and 1 or 0)
end
print(cut == #dump - 1, type(load(dump .. "trailing")))
for _, at in ipairs { 2, 5, 6, 7, 13, 14, 15, 16, 31 } do print(load(dump:sub(1, at - 1) .. "?" .. dump:sub(at + 1), "=d")) end

-- Without lines, the line hook runs only at the start and at back edges.
local looping, lines = copy(load("local n = 0\nrepeat\nn = n + 1\nuntil n == 3\nreturn n"), true), {}
debug.sethook(function(_, line) lines[#lines + 1] = tostring(line) end, "l") looping() debug.sethook()
print(table.concat(lines, " "))
