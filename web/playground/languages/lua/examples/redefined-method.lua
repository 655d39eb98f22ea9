local Shape = {}
Shape.__index = Shape
function Shape:width() return self.right - self.left end
function Shape:area() return self:width() * self.height end

local shape = { left = 1, right = 4, height = 7 }
setmetatable(shape, Shape)
local function tax(amount) return amount // 5 end

local function total(count)
  local sum = 0
  for _ = 1, count do sum = sum + shape:area() end
  return sum + tax(sum)
end

local function survey()
  local sum = 0
  for _ = 1, 4500 do sum = sum + total(1000) end
  return sum
end

print("before", survey())
function Shape:area() return self:width() * 2 end
print("after", survey())
