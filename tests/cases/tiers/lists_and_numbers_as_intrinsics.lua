-- Functions on lists and numbers that run inline must give the function's results, and its errors.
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

local proxy = setmetatable({}, {
  __index = function(_, i) return i <= 2 and "p" .. i or nil end,
  __len = function() return 2 end,
})
local heir = setmetatable({ "own" }, { __index = { "hidden", "inherited" } })
check("return table.concat(a, b)", { { "a", 1, 2.5 }, ", " }, { {} }, { { "a" }, "-" }, { { "a", "b" }, 0 },
  { { "a", {} } }, { proxy, "+" }, { "text" })
local ranges = {
  { { 1, 2 } }, { {} }, { { 1, 2, 3, 4, 5 } }, { { 1, 2 }, 0, 2 }, { { 1, 2 }, 2, 1 }, { { 1, 2 }, 2.0, "2" },
  { {}, math.maxinteger, math.maxinteger }, { {}, math.mininteger, math.maxinteger }, { {}, 1, 1e7 }, { proxy },
}
check("return table.unpack(a, b, c)", table.unpack(ranges))
check("local x, y = table.unpack(a, b, c) return x, y", table.unpack(ranges))
check("local t = { table.unpack(a) } table.insert(t, b, c) return table.unpack(t, 1, 4)",
  { { 1, 2, 3 }, 1, "x" }, { { 1, 2, 3 }, 4, "x" }, { { 1, 2, 3 }, 5, "x" }, { { 1, 2, 3 }, 0, "x" },
  { {}, 1, "x" }, { { 1, 2, 3 }, 2 }, { { 1, 2, 3 }, 2.0, "x" })
check("local t = { table.unpack(a) } return table.remove(t, b), #t, table.unpack(t)", { { 1, 2, 3 }, 1 },
  { { 1, 2, 3 }, 3 }, { { 1, 2, 3 }, 4 }, { { 1, 2, 3 }, 5 }, { { 1, 2, 3 } }, { {}, 0 }, { {}, 1 }, { {}, 2 })
check("return rawlen(a)", { { 1, 2 } }, { "abc" }, { proxy }, { 1 })

local steps = { { { "a", "b" }, 1 }, { { "a", "b" }, 2 }, { { "a", nil, "c" }, 1 }, { { x = 1 } }, { {}, "x" }, {} }
check("return next(a, b)", table.unpack(steps))
check("local x, y, z = next(a, b) return x, y, z", table.unpack(steps))
steps = { { { "a", "b" }, 1 }, { { "a" }, 1 }, { { [0] = 0 }, -1 }, { heir, 1 }, { proxy, 0 }, { "text", 0 } }
check("return ipairs(a)(a, b)", table.unpack(steps))
check("local x, y = ipairs(a)(a, b) return x, y", table.unpack(steps))

local function count(...) return select("#", ...) end
local function pick(n, ...) return (select(n, ...)) end
local function rest(n, ...) return select(n, ...) end
local list, total = { 1, 2, 3, 4, 5, 6 }, 0
for i = 1, 3000 do
  local n = i % 6 + 1
  total = total + count(table.unpack(list, 2, n)) + pick(-1, table.unpack(list, 1, n)) + count(nil, nil)
  total = total + pick(n, table.unpack(list)) + count(rest(4, table.unpack(list, 1, n)))
end
print(total, pick(9, 1), pick("1", 5), pick("#x", 5), rest(-4, 1, 2, 3, 4, 5))
print(attempt(pick, 0, 1), attempt(pick, -2, 1), attempt(function(...) return select(...) end))

local triples = {
  { 1, 2, 3 }, { 3, 2, 1 }, { 1.5, 0.5, 2.5 }, { 1, 1.0, 1 }, { 1.0, 1, 1 }, { 0.0, -0.0, 0.0 },
  { math.maxinteger, 2.0 ^ 63, 0 }, { 1, 0 / 0, 2 }, { 1, 2 },
}
check("return math.min(a, b), math.max(a, b), math.min(a, b, c), math.max(a, b, c)", table.unpack(triples))
check("return math.fmod(a, b), a % b", { 7, 2 }, { -7, 2 }, { math.mininteger, -1 }, { 1, 0 }, { -7.5, 2 },
  { -8.0, 2 }, { 5.25, -0.5 }, { 1e300, 7 }, { 0.3, 0.1 }, { 2.0 ^ 53 + 2, 2.0 ^ 32 }, { -1, math.huge },
  { 1e-310, 3e-320 }, { "7", 2 })
check("return math.modf(a)", { 1.5 }, { -0.5 }, { 3 }, { 1e100 }, { -math.huge }, { "2.5" }, {})
check("return math.type(a)", { 1 }, { 1.0 }, { "1" }, {})
check("math.randomseed(1) return math.random(a, b), math.random(b), math.random()", { 1, 6 }, { 0, 0 },
  { 2, 1 }, { 1.0, 6.0 }, { "1", 6 }, { 1, 0.5 })

-- A long array of one type of number may be stored without tags.
local function numbers()
  local t = {}
  for i = 1, 5000 do t[i] = i * 7 % 5003 end
  return t
end
for _, change in ipairs({
  function(t) table.insert(t, 2, 0) end,
  function(t) table.insert(t, #t + 1, "last") end,
  function(t) table.remove(t, 1) end,
  function(t) table.move(t, 2, 4000, 1) end,
  table.sort,
}) do
  local t = numbers()
  change(t)
  print(#t, #table.concat(t), t[#t], table.unpack(t, 1, 3))
end
