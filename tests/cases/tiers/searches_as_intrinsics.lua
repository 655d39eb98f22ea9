-- Searches that run inline must give the function's results, however many are wanted, and its errors.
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

local long = ("ab "):rep(40) .. "needle"
local finds = {
  { "key = value", "(%w+) = (%w+)" }, { "key", "x" }, { "key", "" }, { "key", "", 4 }, { "key", "", 5 },
  { "key", "e", -2 }, { "key", "e", 2.0 }, { "key", "e", 2.5 }, { "key", "e", "2" }, { "key", "^e", 2 },
  { "key", "^e" }, { "key", "()e()" }, { "abcd", "(.)(.)(.)(.)" }, { "key", "(k)(e" }, { "key", "k[" },
  { "key", "x[" }, { "", "%s*" }, { "", "%s" }, { 123, 2 }, { "key" }, { long, "needle" }, { long, "ab n" },
  { long, "(.-) n" }, { "a.b", ".", math.mininteger }, { "a\0b", "\0" }, { " pad ", "^%s*(.-)%s*$" },
  { ("a"):rep(700), ".-b" }, { "a", "%f[%z]" },
}
for _, name in ipairs({ "find", "match" }) do
  check("return string." .. name .. "(a, b, c)", table.unpack(finds))
  check("local x = string." .. name .. "(a, b, c) return x", table.unpack(finds))
  check("local v, w, x, y, z = string." .. name .. "(a, b, c) return v, w, x, y, z", table.unpack(finds))
end
check("return #{ a:find(b, c, d) }", { "a.b", ".", 1, true }, { "a.b", "(.)", 1, false }, { "a.b", "%", 1, 0 })
check("return a:find(b, c, d)", { "a.b", ".", 1, true }, { "a.b", ".", 3, true }, { "ab", "abc", 1, true })

local inherited = setmetatable({}, { __index = { a = "parent" } })
local computed = setmetatable({}, { __index = function(_, key) return key:upper() end })
check("return a:gsub(b, c)", { "a b", "%a", "<%0>" }, { "a b", "x", "%" }, { "a b", "b", "%" },
  { "aaa", "^a", "" }, { "abc", "", "-" }, { "a b", "%a", 7 }, { "a b", "%a", { a = 1.5, b = false } },
  { "a b", "()%a", { "first" } }, { "a b", "%a", inherited }, { "a b", "%a", computed },
  { "a b", "%a", string.upper }, { "a b", "%a" }, { "a b", "(%a", {} })
check("return #a:gsub(b, c)", { "a b", "%a", "" }, { ("ab"):rep(100000), "a", "xyz" })

check("local all = {} for x, y in a:gmatch(b, c) do all[#all + 1] = x .. '/' .. tostring(y) end "
  .. "return table.concat(all, ' ')", { "a=1, b=2", "(%a)=(%d)" }, { "abc", "" }, { "abc", "()" },
  { "^a^a", "^a" }, { "abc", ".", -2 }, { "abc", ".", 9 }, { "abc", "(a" }, { "ab", "(a)(b)()" },
  { "b" .. ("a"):rep(700) .. "xb", "a*b" })

local step, seen = ("one two three four"):gmatch("%a+"), {}
for word in step do seen[#seen + 1] = word .. "+" .. step() end
print(table.concat(seen, " "))

-- More patterns than are kept compiled, each used again later.
local found = 0
for round = 1, 3 do
  for i = 1, 600 do
    if ("<" .. i * round .. ">"):find("^<" .. i .. "%d?>") then found = found + 1 end
  end
end
print(found)
