-- One caller for each call shape.
local function add(x) return x + 1 end
local function double(x) return x * 2 end
local function negate(x) return -x end
function square(x) return x * x end

local function call_local(x) return 1 + add(x) end
local function call_global(x) return 1 + square(x) end
local function call_one(f, x) return 1 + f(x) end
local function call_two(f, x) return 1 + f(x) end
local function call_three(f, x) return 1 + f(x) end

local functions, total = { add, double, negate }, 0
for i = 1, 3000 do
  total = total + call_local(i) + call_global(i) + call_one(add, i)
  total = total + call_two(functions[i % 2 + 1], i) + call_three(functions[i % 3 + 1], i)
end
-- A callee that the guard has not seen.
print(total, call_one(negate, 5), call_two(negate, 5))
