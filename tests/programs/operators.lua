-- One metamethod and one plain function of the same size, each used in many places.
local function mix(a, b)
  return a.x * b.x + a.y * b.y + a.x * b.y - a.y * b.x
end
local Point = {}
function Point.__mul(a, b)
  return a.x * b.x + a.y * b.y + a.x * b.y - a.y * b.x
end

local p = setmetatable({ x = 1, y = 2 }, Point)
local total = p * p + p * p + p * p + p * p + p * p + p * p + p * p + p * p + p * p
total = total + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p) + mix(p, p)

local function caller(q)
  return q * q + mix(q, q)
end
for _ = 1, 2000 do total = total + caller(p) end
print(total)
