-- The table library.
local patterns = {}

local List = {}
List.__index = List

local function scrambled(count, list)
  for i = 1, count do list[i] = i * 7919 % 1000003 end
  return list
end

local function rotate(queue, steps)
  local sum = 0
  for i = 1, steps do
    sum = sum + table.remove(queue, 1)
    queue[#queue + 1] = i
  end
  return sum
end

function patterns.remove_from_front(scale) return rotate(scrambled(1000, {}), 6000 * scale) end
function patterns.remove_from_front_of_object(scale) return rotate(scrambled(1000, setmetatable({}, List)), 6000 * scale) end

function patterns.insert_at_front_of_object(scale)
  local list, sum = scrambled(1000, setmetatable({}, List)), 0
  for i = 1, 6000 * scale do table.insert(list, 1, i); sum = sum + table.remove(list) end
  return sum
end

function patterns.push_and_pop_object(scale)
  local list, sum = setmetatable({}, List), 0
  for _ = 1, 6000 * scale do
    for i = 1, 100 do table.insert(list, i) end
    for _ = 1, 100 do sum = sum + table.remove(list) end
  end
  return sum
end

function patterns.ipairs_over_object(scale)
  local list, sum = scrambled(1000, setmetatable({}, List)), 0
  for _ = 1, 1500 * scale do for _, item in ipairs(list) do sum = sum + item end end
  return sum
end

function patterns.unpack_object(scale)
  local list, sum = scrambled(8, setmetatable({}, List)), 0
  for _ = 1, 400000 * scale do sum = sum + math.max(table.unpack(list)) end
  return sum
end

function patterns.sort_numbers(scale)
  local list = scrambled(120000 * scale, {})
  table.sort(list)
  return list[1000]
end

function patterns.sort_by_function(scale)
  local list = scrambled(50000 * scale, setmetatable({}, List))
  table.sort(list, function(a, b) return a > b end)
  return list[1000]
end

function patterns.sort_short_lists(scale)
  local sum = 0
  for i = 1, 60000 * scale do
    local list = { i % 7, i % 5, i % 3, i % 11, i % 2 }
    table.sort(list, function(a, b) return a < b end)
    sum = sum + list[3]
  end
  return sum
end

function patterns.concat_numbers(scale) return #table.concat(scrambled(400000 * scale, {}), ",") end

function patterns.move(scale)
  local list, sum = scrambled(1000, {}), 0
  for _ = 1, 2000 * scale do
    local copy = table.move(list, 1, #list, 1, {})
    sum = sum + table.move(copy, 1, 999, 2)[500]
  end
  return sum
end

function patterns.move_from_zero(scale)
  local list = scrambled(1000, { [0] = 0 })
  for _ = 1, 6000 * scale do table.move(list, 0, 999, 1) end
  return list[1000]
end

function patterns.pack_with_nils(scale)
  local count = 0
  for i = 1, 200000 * scale do
    local packed = table.pack(i, nil, i, nil)
    count = count + select("#", table.unpack(packed, 1, packed.n))
  end
  return count
end

return patterns
