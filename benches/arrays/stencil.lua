-- Floats in rows: heat spreads over a plate of a million cells, in two buffers.
local SIZE = 1000

local function plate()
  local rows = {}
  for y = 1, SIZE do
    local row = {}
    for x = 1, SIZE do row[x] = (x * 7 + y * 13) % 101 / 4 end
    rows[y] = row
  end
  return rows
end

local current, following = plate(), plate()
for _ = 1, 16 do
  for y = 2, SIZE - 1 do
    local above, row, below, result = current[y - 1], current[y], current[y + 1], following[y]
    for x = 2, SIZE - 1 do
      result[x] = 0.5 * row[x] + 0.125 * (above[x] + below[x] + row[x - 1] + row[x + 1])
    end
  end
  current, following = following, current
end

local heat = 0.0
for y, row in ipairs(current) do heat = heat + row[y] end
print(("%.6f"):format(heat))
