-- Two callees of one size, of which only the first is passed a new table.
local function fresh(box)
  return box.x * box.y + box.x - box.y + box.x * 3 + box.y * 5
end
local function kept(box)
  return box.x * box.y + box.x - box.y + box.x * 3 + box.y * 5
end

local function caller(old, i)
  return fresh({ x = i, y = 2 }) + kept(old)
end

local total, old = 0, { x = 1, y = 2 }
for i = 1, 2000 do total = total + caller(old, i) end
print(total)
