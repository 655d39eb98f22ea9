-- Three calls on which the inliners disagree.
local function often(x) return x + 1 end

local function rarely(x)
  local a, b, c = x * 2, x * 3, x * 4
  return a + b + c + a * b + b * c + a * c + (a - b) * (b - c) + (a % 7) * (b % 5) * (c % 3)
end

local function bulky(x)
  local a, b = x + 1, x + 2
  a, b = (a * 3 + b) % 101, (b * 5 + a) % 103
  a, b = (a * 7 + b) % 107, (b * 11 + a) % 109
  a, b = (a * 13 + b) % 113, (b * 17 + a) % 127
  a, b = (a * 19 + b) % 131, (b * 23 + a) % 137
  return a + b
end

local function caller(i)
  local sum = often(i) + bulky(i)
  if i % 10 == 0 then sum = sum + rarely(i) end
  return sum
end

local total = 0
for i = 1, 5000 do total = total + caller(i) end
print(total)
