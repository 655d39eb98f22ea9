local function vector(x, y)
  return { x = x, y = y }
end

local function plus(a, b)
  return vector(a.x + b.x, a.y + b.y)
end

local function distance(t)
  local moved = plus(vector(t, 1.5), vector(2.5, t))
  return moved.x * moved.x + moved.y * moved.y
end

local sum = 0.0
for i = 1, 3000000 do
  sum = sum + distance(i / 1000000)
end
print(string.format("%.0f", sum))
