-- Runs a shooter on an entity-component system: ships steer, fire, burn and die, and sprites are sorted.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end

local tiny = require("tiny")
local world = tiny.world()
local SIZE, last_id = 1000, 0
local function spawn(entity, x, y)
  last_id = last_id + 1
  entity.id, entity.position = last_id, { x = x, y = y }
  world:addEntity(entity)
end
local function spawn_ship()
  local ship = { velocity = { x = 0, y = 0 }, goal = { x = 0, y = 0 }, health = 100, layer = 2 }
  if random(3) > 1 then ship.gun = { period = 0.3 + random(10) / 10, wait = 0 } end
  spawn(ship, random(SIZE), random(SIZE))
end
local function system(filter, process)
  return world:addSystem(tiny.processingSystem { filter = filter, process = process })
end

system(tiny.requireAll("position", "velocity"), function(_, e, dt)
  e.position.x = (e.position.x + e.velocity.x * dt) % SIZE
  e.position.y = (e.position.y + e.velocity.y * dt) % SIZE
end)
system(tiny.requireAll("goal", tiny.rejectAny("burning")), function(_, e)
  if random(60) == 1 then e.goal = { x = random(SIZE), y = random(SIZE) } end
  local dx, dy = e.goal.x - e.position.x, e.goal.y - e.position.y
  local distance = math.sqrt(dx * dx + dy * dy) + 1
  e.velocity.x, e.velocity.y = 80 * dx / distance, 80 * dy / distance
end)
system(tiny.requireAll("gun"), function(_, e, dt)
  e.gun.wait = e.gun.wait - dt
  if e.gun.wait > 0 then return end
  e.gun.wait = e.gun.period
  spawn({ velocity = { x = 4 * e.velocity.x, y = 4 * e.velocity.y }, lifetime = 1, layer = 3 }, e.position.x, e.position.y)
end)
system(tiny.filter("health&!burning"), function(_, e)
  if random(400) > 1 then return end
  e.burning = random(3)
  world:addEntity(e) -- Adding it again moves it between systems.
end)
system(tiny.requireAll("health", "burning"), function(_, e)
  e.health = e.health - e.burning
  if e.health > 0 then return end
  world:removeEntity(e)
  for _ = 1, 6 do spawn({ velocity = { x = random(99) - 50, y = random(99) - 50 }, lifetime = 0.5 }, e.position.x, e.position.y) end
  spawn_ship()
end)
system(tiny.requireAll("lifetime"), function(_, e, dt)
  e.lifetime = e.lifetime - dt
  if e.lifetime <= 0 then world:removeEntity(e) end
end)
world:addSystem(tiny.sortedProcessingSystem {
  filter = tiny.requireAll("position", "layer"),
  compare = function(_, a, b)
    if a.layer ~= b.layer then return a.layer < b.layer end
    return a.id < b.id
  end,
  process = function(_, e) add(math.floor(e.position.x) + math.floor(e.position.y)) end,
})

for _ = 1, 40 do spawn({ layer = 1 }, random(SIZE), random(SIZE)) end
for _ = 1, 150 do spawn_ship() end
for _ = 1, 2200 do world:update(1 / 60) end
print(("tinyecs %d %d"):format(last_id, sum))
