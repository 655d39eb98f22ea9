-- Tables under integer keys, and under other keys that are not names.
local patterns = {}

local function slide(start, size, steps)
  local queue, head, tail, sum = {}, start + 1, start, 0
  for i = 1, size do tail = tail + 1; queue[tail] = i end
  for _ = 1, steps do
    local job = queue[head]
    queue[head] = nil
    head, tail = head + 1, tail + 1
    queue[tail] = job
    sum = sum + job
  end
  return sum
end

function patterns.queue_slides(scale) return slide(0, 700, 1500000 * scale) end
function patterns.queue_far_from_one(scale) return slide(1 << 42, 700, 1500000 * scale) end
function patterns.queue_of_a_few(scale) return slide(0, 3, 700000 * scale) end
function patterns.queue_of_many(scale) return slide(0, 100000 * scale, 1000000 * scale) end

function patterns.deque(scale)
  local deque, first, last, sum = {}, 0, -1, 0
  for round = 1, 300 * scale do
    for i = 1, 1000 do first = first - 1; deque[first] = i end
    for i = 1, 1000 do last = last + 1; deque[last] = i end
    for _ = 1, 900 + round % 2 * 200 do sum = sum + deque[last]; deque[last] = nil; last = last - 1 end
    while first <= last do sum = sum + deque[first]; deque[first] = nil; first = first + 1 end
  end
  return sum
end

function patterns.filled_backwards(scale)
  local list, sum = {}, 0
  for i = 1000000 * scale, 1, -1 do list[i] = i end
  for i = 1, #list do sum = sum + list[i] end
  return sum
end

function patterns.short_lists_filled_backwards(scale)
  local sum = 0
  for _ = 1, 10000 * scale do
    local list = {}
    for i = 100, 1, -1 do list[i] = i end
    sum = sum + #list
  end
  return sum
end

function patterns.rows_from_zero(scale)
  local grid, sum = {}, 0
  for y = 0, 20000 * scale do
    local row = {}
    for x = 0, 49 do row[x] = x ~ y end
    grid[y] = row
  end
  for y = 0, #grid do for x = 0, 49 do sum = sum + grid[y][x] end end
  return sum
end

function patterns.strided(scale)
  local map, sum = {}, 0
  for i = 1, 300000 * scale do map[i * 1024] = i end
  for i = 1, 300000 * scale do sum = sum + map[i * 1024] end
  return sum
end

function patterns.packed_coordinates(scale)
  local cells, sum = {}, 0
  for y = 1, 1000 * scale do for x = 1, 300 do cells[y * 10000 + x] = x end end
  for key, x in pairs(cells) do sum = sum + (cells[key + 1] or x) end
  return sum
end

function patterns.random_set(scale)
  local set, x, count = {}, 1, 0
  for _ = 1, 800000 * scale do
    x = x * 6364136223846793005 + 1442695040888963407
    local key = x >> 48
    if set[key] then set[key] = nil else set[key] = true; count = count + 1 end
  end
  return count
end

function patterns.floats(scale)
  local map, sum = {}, 0
  for i = 1, 200000 * scale do map[i + 0.5] = i end
  for i = 1, 200000 * scale do sum = sum + map[i + 0.5] end
  return sum
end

function patterns.objects(scale)
  local objects, seen, sum = {}, {}, 0
  for i = 1, 100000 * scale do objects[i] = {} end
  for i, object in ipairs(objects) do seen[object] = i end
  for _ = 1, 3 do for _, object in ipairs(objects) do sum = sum + seen[object] end end
  return sum
end

function patterns.stack(scale)
  local stack, sum = {}, 0
  for _ = 1, 15000 * scale do
    for i = 1, 100 do stack[#stack + 1] = i end
    for _ = 1, 100 do sum = sum + stack[#stack]; stack[#stack] = nil end
  end
  return sum
end

function patterns.cleared_and_refilled(scale)
  local list, sum = {}, 0
  for round = 1, 1500 * scale do
    for i = 1, 1000 do list[i] = round end
    sum = sum + #list
    for key in pairs(list) do list[key] = nil end
  end
  return sum
end

function patterns.emptied_by_next(scale)
  local count = 0
  for _ = 1, 1000 * scale do
    local set = {}
    for i = 1, 200 do set[i] = true end
    while next(set) do set[next(set)] = nil; count = count + 1 end
  end
  return count
end

function patterns.ring_with_holes(scale)
  local ring, sum = {}, 0
  for i = 1, 2000000 * scale do
    ring[i % 256 + 1] = i
    local old = (i + 200) % 256 + 1
    sum = sum + (ring[old] or 0)
    ring[old] = nil
  end
  return sum
end

return patterns
