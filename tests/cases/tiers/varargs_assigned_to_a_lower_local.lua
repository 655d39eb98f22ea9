-- Assigning `...` to a local leaves the locals above it alone, inlined or not.
local function first_of(...)
  local low, middle, high = 0, 10, {20}
  low = ...
  middle = (...) and middle
  return low, middle, high[1]
end
local sum = 0
for i = 1, 30000 do
  local a, b, c = first_of(i)
  local _, d, e, f = pcall(first_of, table.unpack({i, i}, 1, i % 2 + 1))
  sum = sum + a + b + c + d + e + f
end
print(sum, first_of())
