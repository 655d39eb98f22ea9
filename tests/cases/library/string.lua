-- The string and utf8 libraries.
local function try(...) print(pcall(...)) end
print(("hello"):sub(2, -2), ("hello"):sub(0), ("hello"):sub(-9, 2), ("hello"):sub(4, 2), string.sub(12345, 4))
print(("abc"):byte(), ("abc"):byte(-1), ("abc"):byte(1, 9)) print(("abc"):byte(0))
print(string.char(), string.char(72, 105), ("aB1"):upper(), ("aB1"):lower(), ("abc"):reverse(), ("a\0b"):len())
print(("ab"):rep(3), ("ab"):rep(3, ","), ("ab"):rep(0), (""):rep(3, "-"), ("abc"):rep(50000, "+"):sub(-6))
try(string.char, 256) try(string.rep, "aa", 1 << 30) try(string.sub, "a", 1.5) try(string.len, {})
print("10" + 1, "1.5" * "2", "7" // 2, "7" % "4", "2" ^ 3, "1" / 2, "3" - 1, -"0x10")
print("a" + setmetatable({}, { __add = function() return "second operand" end }))
try(getmetatable("").__add, "a", 1)

print(("a.b"):find(".", 1, true)) print(("abc"):find("b")) print(("abc"):find("", 4), ("abc"):find("", 5))
print(("key = 12"):find("(%a+) = ()(%d+)")) print(("abc"):find("^b"), ("abc"):find("^b", 2))
print(("f(a(b))"):match("%b()"), ("THE end"):match("%f[%l]%a+"), ("abab"):match("(ab)%1"), ("a"):match("b"))
for key, value in ("a=1, b=2"):gmatch("(%w)=(%w)") do print(key, value) end
for word in ("a,,b"):gmatch("[^,]*", 2) do print("[" .. word .. "]") end
print(("hello"):gsub("l", "[%0%%]")) print(("abc"):gsub("%w*", "x")) print(("abc"):gsub("", "-"))
print(("aaa"):gsub("^a", "b")) print(("aaa"):gsub("a", 7, 2)) print(("a b"):gsub("(%w) (%w)", "%2 %1"))
print(("a b c"):gsub("%a", { a = 1, b = false })) print(("a b"):gsub("%a", string.upper))
print(("a b"):gsub("()(%a)", function(at, letter) return (letter:gsub(".", "%0" .. at)) end))
print(("a b"):gsub("%a", setmetatable({}, { __index = function(_, key) return key:rep(2) end })))
try(string.gsub, "a", "a", "%2") try(string.gsub, "a", "a", { a = {} }) try(string.gsub, "a", "a") try(string.find, "a", "[")
-- Long enough to be interrupted by polls.
local long = ("a"):rep(3000)
print(long:find("a-b"), long:match("(a*)a*b"), (long .. "-b"):gmatch("a-b")(), select(2, long:rep(50):gsub("a", "b")))

local named = setmetatable({}, { __tostring = function() return ("%s!"):format("named") end })
print(("%5d|%-5s|%.2f|%x|%c|%%|%s|%8.3s|%s"):format(42, "ab", 1 / 3, 255, 65, nil, named, named))
print(("%q %q %q %q"):format("a\n\0" .. "1", 0.5, math.mininteger, true), ("%p"):format(1), ("%d"):format("3"))
try(string.format, "%d") try(string.format, "%d", 1.5) try(string.format, "%y", 1) try(string.format, "%q", {})

print(string.pack(">i2Bz", -2, 1, "s"):byte(1, -1)) print(string.packsize("!bi8"))
print(string.unpack("<ds1c2", "." .. string.pack("<ds1c2", 1.5, "abc", "xy"), 2))
try(string.pack, "b", 200) try(string.pack, "b") try(string.unpack, "i4", "a") try(string.unpack, "b", "a", 3)

local text = utf8.char(97, 233, 0x20ac, 0x1f600)
print(#text, utf8.len(text), utf8.len(text, 3)) print(utf8.codepoint(text, 1, -1))
print(utf8.offset(text, 3), utf8.offset(text, -1), utf8.offset(text, 0, 3), utf8.offset(text, 5), utf8.offset(text, 6))
for at, code in utf8.codes(text) do print(at, code) end
print(select(2, text:gsub(utf8.charpattern, "")), utf8.len(utf8.char(0x7fffffff), 1, -1, true))
try(utf8.char, -1) try(utf8.codepoint, "\xff") try(utf8.offset, text, 1, 3) try(utf8.codes("a\x80")) try(utf8.len, "", 2)
