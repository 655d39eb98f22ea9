-- Finds paths across maps of rooms and rubble, with five kinds of search.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end

local Grid, Pathfinder = require("jumper.grid"), require("jumper.pathfinder")
local SIZE, FLOOR, WALL = 64, 0, 1
local function level()
  local map = {}
  for y = 1, SIZE do
    map[y] = {}
    for x = 1, SIZE do
      local is_partition = x % 16 == 0 or y % 16 == 0
      map[y][x] = random(100) <= (is_partition and 75 or 12) and WALL or FLOOR
    end
  end
  return map
end
local function free_cell(map)
  while true do
    local x, y = random(SIZE), random(SIZE)
    if map[y][x] == FLOOR then return x, y end
  end
end

for round = 1, 6 do
  local map = level()
  local finder = Pathfinder(Grid(map), "ASTAR", FLOOR)
  for _, search in ipairs { "ASTAR", "JPS", "DIJKSTRA", "THETASTAR", "BFS" } do
    finder:setFinder(search)
    finder:setMode(round % 2 == 0 and search ~= "JPS" and "ORTHOGONAL" or "DIAGONAL")
    for _ = 1, 8 do
      local from_x, from_y = free_cell(map)
      local path = finder:getPath(from_x, from_y, free_cell(map))
      if path then
        for node in path:nodes() do add(node:getX() * SIZE + node:getY()) end
        add(math.floor(path:getLength()))
      end
    end
  end
end
print(("jumper %d"):format(sum))
