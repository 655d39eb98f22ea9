-- A game's loop that allocates while 50 MB, or as many as are asked for, stay live. It prints how long its frames
-- take, in processor time, which for Trufa includes the compiler's thread. `--stats` adds the collector's longest pause.
-- usage: frames.lua [FRAMES [MEGABYTES]]
local frames = tonumber(arg[1] or 3600)
-- In Lua 5.4, 1,940 entities take a megabyte.
local ENTITIES, UPDATED, RESPAWNED = 1940 * tonumber(arg[2] or 50), 2500, 100

local function spawn(id)
  return {
    name = "entity " .. id,
    position = {x = id % 640, y = id % 480},
    velocity = {x = id % 7 - 3, y = id % 5 - 2},
    inventory = {id, id % 13, id % 17},
  }
end

local world = {}
for id = 1, ENTITIES do world[id] = spawn(id) end
collectgarbage()
local live = collectgarbage("count") / 1024

local function moved(position, velocity)
  return {x = (position.x + velocity.x) % 640, y = (position.y + velocity.y) % 480}
end

local function frame(number)
  local visible = {}
  for step = 1, UPDATED do
    local entity = world[(number * UPDATED + step) % ENTITIES + 1]
    entity.position = moved(entity.position, entity.velocity)
    if entity.position.x < 160 then visible[#visible + 1] = {entity = entity, label = entity.name .. "@" .. number} end
  end
  for step = 1, RESPAWNED do
    local id = (number * RESPAWNED + step) * 7919 % ENTITIES + 1
    world[id] = spawn(id)
  end
  return #visible
end

local times, drawn = {}, 0
for number = 1, frames do
  local start = os.clock()
  drawn = drawn + frame(number)
  times[number] = (os.clock() - start) * 1000
end
table.sort(times)
print(("%.0f MB live, %d drawn: median %.2f, 99th percentile %.2f, worst %.2f ms"):format(
  live, drawn, times[(frames + 1) // 2], times[math.ceil(frames * 0.99)], times[frames]))
