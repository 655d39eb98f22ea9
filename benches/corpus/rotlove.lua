-- Plays a roguelike: digs levels, then monsters take turns by speed to look around and chase the player.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local ROT = require("rot")
local WIDTH, HEIGHT = 60, 30
ROT.RNG:setSeed(42)
-- Map.Digger is left out: its choices follow `pairs`.
local builders = {
  function() return ROT.Map.Rogue(WIDTH, HEIGHT) end,
  function() return ROT.Map.Uniform(WIDTH, HEIGHT, { timeLimit = math.huge }) end,
  function() return ROT.Map.EllerMaze(WIDTH, HEIGHT) end,
}

for depth = 1, 6 do
  local is_floor, floors = {}, {}
  builders[depth % #builders + 1]():create(function(x, y, wall)
    if wall == 0 then
      is_floor[x .. "," .. y] = true
      floors[#floors + 1] = { x = x, y = y }
    end
  end)
  local function is_open(x, y) return is_floor[x .. "," .. y] == true end
  local function lets_light(_, x, y) return is_open(x, y) end
  local sights = { ROT.FOV.Precise(lets_light), ROT.FOV.Recursive(lets_light) }

  local scheduler = ROT.Scheduler.Speed()
  for _ = 1, 8 do
    local speed = 50 + random(100)
    scheduler:add({ at = pick(floors), sight = pick(sights), getSpeed = function() return speed end }, true)
  end
  local player = pick(floors)
  for turn = 1, 100 do
    local monster = scheduler:next()
    monster.sight:compute(monster.at.x, monster.at.y, 7, function(x, y) add(x * HEIGHT + y) end)
    local search = turn % 4 == 0 and ROT.Path.Dijkstra or ROT.Path.AStar
    local steps = {}
    search(player.x, player.y, is_open):compute(monster.at.x, monster.at.y, function(x, y) steps[#steps + 1] = { x = x, y = y } end)
    add(#steps)
    if #steps > 2 then monster.at = steps[2] else player = pick(floors) end
  end
end
print(("rotlove %d"):format(sum))
