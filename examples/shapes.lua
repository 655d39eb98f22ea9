-- Sums the areas of many shapes. Run it with --trace-compilation to see `total` compiled with both
-- `area` methods inlined, and then invalidated when one of them is replaced.
local Square, Circle = {}, {}
Square.__index, Circle.__index = Square, Circle

function Square:area() return self.side * self.side end
function Circle:area() return 3 * self.radius * self.radius end

local shapes = {}
for i = 1, 100 do
  shapes[i] = i % 2 == 0 and setmetatable({ side = i }, Square) or setmetatable({ radius = i }, Circle)
end

local function total()
  local sum = 0
  for _, shape in ipairs(shapes) do sum = sum + shape:area() end
  return sum
end

local function survey()
  local sum = 0
  for _ = 1, 200000 do sum = sum + total() end
  return sum
end

print(survey())
function Circle:area() return 22 * self.radius * self.radius // 7 end
print(survey())
