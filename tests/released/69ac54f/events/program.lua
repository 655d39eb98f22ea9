-- Gets hot, and then meets a new method, a float and many kinds of shape.
local Shape = {}
Shape.__index = Shape
function Shape:area() return self.side * self.side end

local function add(a, b) return a + b end
local function measure(shape, margin) return add(shape:area(), margin) end
local function side(shape) return shape.side end

local function run(margin)
  local shape, total = setmetatable({ side = 3 }, Shape), 0
  for _ = 1, 2000 do total = total + measure(shape, margin) end
  return total
end

print(run(1))
function Shape:area() return self.side end
print(run(1), add(0.5, 1), run(0.5))

local shapes, total = {}, 0
for index = 1, 12 do shapes[index] = { ["mark" .. index] = true, side = index } end
for index = 1, 3000 do total = total + side(shapes[index % 12 + 1]) end
print(total)
