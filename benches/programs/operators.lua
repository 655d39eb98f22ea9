-- Vector arithmetic through metamethods, where nearly every table is a temporary.
local Vector = {}
Vector.__index = Vector

local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y) end
function Vector.__mul(a, factor) return vector(a.x * factor, a.y * factor) end
function Vector.__unm(a) return vector(-a.x, -a.y) end
function Vector.__lt(a, b) return a:length() < b:length() end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local anchor, fence, step = vector(1.5, -0.5), vector(3.0, 4.0), 0.01
local travelled, outside = 0.0, 0
for particle = 1, 100 do
  local position, velocity = vector(particle * 0.1, 2.0), vector(0.0, 1.0)
  for _ = 1, 5000 do
    velocity = velocity + (-(position - anchor)) * step
    position = position + velocity * step
    travelled = travelled + velocity:length() * step
    if fence < position then outside = outside + 1 end
  end
end
print(("%.3f %d"):format(travelled, outside))
