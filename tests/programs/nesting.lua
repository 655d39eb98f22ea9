-- Calls within calls, a recursion, and a call to the host.
local function leaf(x) return x + 1 end
local function middle(x) return 2 * leaf(x) end
local function chain(x) return 1 + middle(x) end

local function sum_to(n)
  if n == 0 then return 0 end
  return n + sum_to(n - 1)
end

local function hosted() return #os.date("!%Y", 0) end

local total = 0
for i = 1, 3000 do total = total + chain(i) + sum_to(9) + hosted() end
print(total)
