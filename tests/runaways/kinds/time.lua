-- a long numeral in arithmetic
local s = (" "):rep(4e6) .. "1" while true do local _ = s + 1 end

-- a long numeral as an argument
local s = (" "):rep(4e6) .. "1" while true do math.ult(s, s) end

-- a long numeral in a base
local s = ("1"):rep(4e6) while true do tonumber(s, 36) end

-- a long numeral as a loop's limit
local s = (" "):rep(4e6) .. "0" while true do for _ = 1, s do end end

-- many long numerals in one call
local s, t = (" "):rep(4e6) .. "1", {} for i = 1, 1e5 do t[i] = s end
while true do string.char(table.unpack(t)) end

-- rawequal of long strings
local a, b, t = ("a"):rep(1e7), ("a"):rep(1e7), {} t[1], t[2] = a, b
while true do t[3] = rawequal(t[1], t[2]) end

-- a long key
local t, key = {[("a"):rep(1e7)] = 1}, ("a"):rep(1e7)
while true do t[key] = t[key] + 1 end

-- a long key in raw access
local t, key = {[("a"):rep(1e7)] = 1}, ("a"):rep(1e7)
while true do rawset(t, key, rawget(t, key)) next(t, key) end

-- a long __mode
local mode, t = ("a"):rep(1e7), {} while true do t.__mode = mode end

-- comparisons in code without a loop
local a, b = ("a"):rep(1e7), ("a"):rep(1e7)
load("local a, b, c = ... " .. ("c = a < b "):rep(2e4))(a, b) while true do end

-- calls in code without a loop
load("local f, s = ... " .. ("f(s) "):rep(2e4))(utf8.len, ("a"):rep(1e7)) while true do end

-- a long loop
load("local x = 0 while true do " .. ("x = x ^ 1.5 "):rep(3e4) .. "end")()

-- a long function
local f = load("local x = 0 " .. ("x = x ^ 1.5 "):rep(3e4)) while true do f() end

-- next over an emptied hash part
local t = {} for i = 0, 5e5 do t[-i] = i end for i = 1, 5e5 do t[-i] = nil end
while true do next(t, 0) end

-- keys that come and go beside an array with holes
local t = {} for i = 1, 1 << 20 do t[i] = i end for i = 1, (1 << 20) - 1 do t[i] = nil end
while true do for i = 1, 100 do t[(1 << 20) + 2 * i] = 1 t[(1 << 20) + 2 * i] = nil end end

-- many further arguments
local function f(...) while true do select("#", ...) end end f(("a"):rep(4e5):byte(1, -1))

-- many results on the way up a recursion
local s = ("a"):rep(5e5)
local function f(n) if n == 0 then return s:byte(1, -1) end return 1, f(n - 1) end
while true do f(5e4) end

-- a chain of __index tables under table.unpack
local t = {} for _ = 1, 1990 do t = setmetatable({}, {__index = t}) end
while true do table.unpack(t, 1, 9e5) end

-- a chain of __call values
local f = type for _ = 1, 5e4 do f = setmetatable({}, {__call = f}) end while true do f() end

-- an error through many frames with many locals
local f = load("local f, n = ... " .. ("do local a end "):rep(2e4) .. "if n == 0 then error() end return (f(f, n - 1))")
while true do pcall(f, f, 100) end

-- sorting long strings
local a, b, t = ("a"):rep(4e6), ("a"):rep(4e6), {} for i = 1, 1e5 do t[i] = i % 2 == 0 and a or b end
while true do table.sort(t) end

-- the greatest of many long strings
local a, t = ("a"):rep(4e6), {("a"):rep(4e6)} for i = 2, 1e5 do t[i] = a end
while true do math.max(table.unpack(t)) end

-- table.move
local t = {} for i = 1, 1e6 do t[i] = i end while true do table.move(t, 2, #t, 1) end

-- table.concat of floats
local t = {} for i = 1, 5e5 do t[i] = 1e300 / i end while true do table.concat(t) end

-- string.format of many floats
local t = {} for i = 1, 1e5 do t[i] = 1e-300 / i end
while true do ("%.99e"):rep(#t):format(table.unpack(t)) end

-- a long replacement that expands to nothing
local s, template = ("a"):rep(1e6), ("%1"):rep(1e6) while true do s:gsub("(b?)", template) end

-- a long pattern that matches often
local s, pattern = ("a"):rep(1e6), "[" .. ("a"):rep(4e6) .. "]" while true do s:gsub(pattern, "") end

-- a plain search of a long subject
local s = ("a"):rep(4e7) while true do s:find("ab", 1, true) end

-- a long match that never backtracks
local s = ("a"):rep(4e7) while true do s:find("^%a*$") end

-- a long pattern in a loop over its matches
local s, pattern = ("a"):rep(1e6), "[" .. ("a"):rep(4e7) .. "]" while true do for _ in s:gmatch(pattern) do end end

-- shifting a long list
local t = {} for i = 1, 1e6 do t[i] = i end while true do table.insert(t, 1, table.remove(t, 1)) end

-- a long format for string.pack
local format = (" "):rep(1e7) while true do format:pack() format:packsize() format:unpack("") end

-- padding before an error
while true do pcall(string.pack, "c20000000 i", "") end

-- a long format for os.date
local format = ("%n"):rep(5e6) while true do os.date(format) end

-- a traceback of a deep stack
local function f(n) if n > 0 then return (f(n - 1)) end while true do debug.traceback() end end f(1e5)

-- a deep level
local function f(n) if n > 0 then return (f(n - 1)) end while true do debug.getinfo(1e5, "l") end end f(1e5)

-- many options for debug.getinfo
local options = ("SL"):rep(5e6) while true do debug.getinfo(1, options) end

-- the search for a function's name
local t = {} for i = 1, 2e5 do t[i] = i end for i = 1, 1e4 do package.loaded["m" .. i] = t end
local step = ipairs(t) while true do pcall(step, t, "x") end

-- a long source
local source = ("x = x + 1 "):rep(3e6) while true do load(source) end

-- a long comment
local source = "--[[" .. ("]"):rep(4e6) .. "]]" while true do load(source, "=comment") end

-- stripping a long function
local f = load("--[[" .. ("\n"):rep(4e6) .. "]]", "=comment") while true do string.dump(f, true) end

-- with files: a long search path
local path = ("?;"):rep(2e6) while true do package.searchpath("absent", path) end

-- with files: many long strings to write
local file, s, t = io.open("/dev/null", "w"), ("a"):rep(1e7), {} for i = 1, 9e5 do t[i] = s end
while true do file:write(table.unpack(t)) end

-- with files: an endless line
local file = io.open("/dev/zero") while true do pcall(file.read, file) end

-- with files: commands
while true do os.execute("exit") end
