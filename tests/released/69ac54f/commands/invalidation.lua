-- Compiled code meets a redefined method, and then a float.
local Shape = {}
Shape.__index = Shape
function Shape:area() return self.side * self.side end

local function measure(shape, margin)
  return shape:area() + margin
end

local function run(margin)
  local shape, total = setmetatable({ side = 3 }, Shape), 0
  for _ = 1, 2000 do total = total + measure(shape, margin) end
  return total
end

print(run(1))
function Shape:area() return self.side end
print(run(1))
print(run(0.5))
