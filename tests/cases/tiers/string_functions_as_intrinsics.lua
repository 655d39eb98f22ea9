-- String functions that run inline must give the function's results at their edges, and its errors.
local function show(...)
  local values = table.pack(...)
  for i = 1, values.n do
    local value = values[i]
    values[i] = type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  return values.n .. ": " .. table.concat(values, " ")
end
local function attempt(f, ...)
  local results = table.pack(pcall(f, ...))
  if not results[1] then return "error: " .. results[2]:gsub("^.-:%d+: ", "") end
  return show(table.unpack(results, 2, results.n))
end

-- Each case gets a function of its own, since a call that has once been refused stays an ordinary call.
local function check(body, usual, ...)
  print(body)
  for _, case in ipairs({ usual, ... }) do
    local f = assert(load("local a, b, c, d = ... " .. body))
    for _ = 1, 60 do f(table.unpack(usual, 1, 4)) end
    local result = attempt(f, table.unpack(case, 1, 4))
    print("", result)
    assert(attempt(f, table.unpack(case, 1, 4)) == result)
  end
end

local ranges = {
  { "hello", 2, 3 }, { "hello", 6 }, { "hello", 0 }, { "hello", -1 }, { "hello", -2, -1 }, { "hello", 1, -1 },
  { "hello", 4, 9 }, { "hello", 3, 2 }, { "hello", 2.0, 2 }, { "hello", 1.5 }, { "hello", "2" }, { "hello" },
  { "", 1 }, { 123, 2 }, { "hello", math.mininteger, math.maxinteger },
}
check("return string.byte(a, b, c)", table.unpack(ranges))
check("local x, y, z = string.byte(a, b, c) return x, y, z", table.unpack(ranges))
check("return string.sub(a, b, c)", table.unpack(ranges))
check("return string.char(a, b, c)", { 65, 66, 67 }, { 0, 255, 1.0 }, { 65, 256, 1 }, { 65, "66", 67 }, { 65 })
check("return string.char(table.unpack(a))", { { 65, 66 } }, { {} }, { { 65 } }, { { 65, 66, 67, 68, 69 } })
check("return string.lower(a), string.upper(a)", { "MiXed\200" }, { "" }, { ("Ab"):rep(30) }, { 1e100 }, {})
check("return string.rep(a, b)", { "ab", 2 }, { "ab", 0 }, { "ab", -1 }, { "", 9 }, { "a", 2.0 }, { 1, 2 },
  { "a", 0.5 })

local named = setmetatable({}, { __tostring = function() return "named" end })
check("return string.format(a, b, c, d)", { "%d %s %5.2f", 1, "x", 2 }, { "%s %s %s", 1.5, nil, true },
  { "%s|%5s", named, named }, { "%d", "10" }, { "%d", 1.5 }, { "%q", "a\n" }, { "%s%s%s%s", 1, 2, 3 },
  { "%y", 1 }, { "100%%" }, { 12 })
check("return string.pack(a, b, c)", { ">I2b", 258, -1 }, { "<i3 x s1", -2, "ab" }, { "!4 b i4", 1, 2 },
  { "z", 12 }, { "B", 256 }, { "bbb", 1, 2 }, { "d", "x" })
local unpacks = {
  { ">I2", "\1\2" }, { "<i2i1", "\254\255\128" }, { ">i4I4", ("\255"):rep(7) .. "\1" }, { "<I4", "\1\2\3\255" },
  { "<i3", "\1\2\255" }, { "s1z", "\1abc\0" }, { "B", "ab", -1 }, { "B", "ab", 3 }, { "B", "ab", 4 },
  { "", "" }, { "BBBB", "abcd" }, { "BB", "a" },
}
check("return string.unpack(a, b, c)", table.unpack(unpacks))
check("local x = string.unpack(a, b, c) return x", table.unpack(unpacks))

check("return tostring(a)", { 12 }, { 7 }, { math.mininteger }, { -0.0 }, { "s" }, {}, { false }, { named })
check("return tonumber(a, b)", { "12" }, { " 0x10 " }, { "1e1" }, { "" }, { 1.5 }, {}, { {} }, { "ff", 16 },
  { "9", 8 }, { "1", 1 }, { "11", 2.0 }, { 11, 2 })
check("return a .. b", { "a", "b" }, { "", "b" }, { "a", "" }, { "", "" }, { "", 1 }, { 1.0, "" },
  { ("x"):rep(20), ("y"):rep(21) }, { "a" })
check("return a .. b .. c .. d .. a .. b .. c .. d .. a", { "a", "b", "", "d" }, { 1, 2.5, "c", "d" },
  { ("x"):rep(41), "", 3, "" })

-- Arguments that are put on the stack for a helper must be there again after each collection.
local total = 0
for i = 1, 30000 do total = total + #("%s, and enough text to make a long string: %d"):format("constant", i) end
print(total)
