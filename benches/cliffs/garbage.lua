-- The collector, finalizers and weak tables.
local patterns = {}

local function new_world(size)
  local world = {}
  for i = 1, size do world[i] = { i } end
  return world
end

function patterns.finalized_objects(scale)
  local finalized = 0
  local class = { __gc = function() finalized = finalized + 1 end }
  for _ = 1, 200000 * scale do setmetatable({}, class) end
  collectgarbage()
  return finalized
end

function patterns.small_steps(scale)
  local world, sum = new_world(100000), 0
  for frame = 1, 1500 * scale do
    for i = 1, 1500 do sum = sum + world[i][1] end
    world[frame * 7 % #world + 1] = { frame % 100 }
    collectgarbage("step", 1)
  end
  return sum
end

function patterns.a_step_for_each_frame(scale)
  local world, spawned = {}, nil
  for i = 1, 20000 do world[i] = { i } end
  for frame = 1, 1000 * scale do
    for _ = 1, 200 do spawned = { frame } end
    collectgarbage("step", frame % 2 * 50)
  end
  return #world + spawned[1]
end

function patterns.stores_into_a_big_table(scale)
  local world = new_world(100000 * scale)
  for i = 1, 300000 * scale do world[i * 7919 % #world + 1] = { i } end
  return world[1][1]
end

function patterns.full_collections(scale)
  local world = new_world(10000)
  for _ = 1, 200 * scale do collectgarbage() end
  return #world
end

function patterns.weak_cache(scale)
  local cache, sum = setmetatable({}, { __mode = "v" }), 0
  for i = 1, 200000 * scale do
    local object = { i }
    cache[i * 3] = object
    sum = sum + object[1]
  end
  return sum
end

function patterns.weak_keys(scale)
  local private, world, sum = setmetatable({}, { __mode = "k" }), new_world(70000 * scale), 0
  for i, object in ipairs(world) do private[object] = { owner = object, i } end
  for _, object in ipairs(world) do sum = sum + private[object][1] end
  return sum
end

function patterns.linked_list(scale)
  local list, length = nil, 0
  for i = 1, 300000 * scale do list = { value = i, next = list } end
  while list do list, length = list.next, length + 1 end
  return length
end

return patterns
