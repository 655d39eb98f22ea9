-- Each function gets hot on one case, and then meets another.
local function heat(f, usual, unusual)
  for _ = 1, 2000 do f(1, usual) end
  return f(1, unusual)
end

local function add(a, b) return a + b end
local function field(_, point) return point.x end
local function branch(a, flag)
  if flag then return -a end
  return a
end
local function one() return 1 end
local function two() return 2 end
local function call(a, f) return a + f() end

local function boxed(a, b)
  local pair = { first = a, second = b }
  return { sum = pair.first + pair.second }
end

print(heat(add, 1, 0.5), heat(field, { x = 1 }, { y = 2, x = 3 }), heat(branch, false, "yes"))
print(heat(call, one, two), heat(boxed, 1, 2).sum)
