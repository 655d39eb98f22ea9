-- Variable arguments and results: select, forwarding, packing and unpacking.
local unpack = table.unpack or unpack

local function sum(...)
  local total = 0
  for i = 1, select("#", ...) do total = total + select(i, ...) end
  return total
end

local function doubled(first, ...)
  if first then return first * 2, doubled(...) end
end

local function largest(...)
  local best = 0
  for _, value in ipairs({ ... }) do best = math.max(best, value) end
  return best
end

local function bind(action, first)
  return function(...) return action(first, ...) end
end

local plus_ten, stored, total = bind(sum, 10), { 3, 1, 4, 1, 5, 9 }, 0
for i = 1, 600000 do
  total = total + plus_ten(i, 2, 3) + largest(doubled(i % 7, 3, i % 11)) + sum(unpack(stored, 1, i % 6 + 1))
end
print(total)
