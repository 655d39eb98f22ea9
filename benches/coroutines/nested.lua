-- Yields from beneath calls: a recursive walk of a tree, then actors that wait inside their helpers.
local function tree(low, high)
  if low > high then return nil end
  local middle = math.floor((low + high) / 2)
  return { left = tree(low, middle - 1), value = middle, right = tree(middle + 1, high) }
end

local function walk(node)
  if node.left then walk(node.left) end
  coroutine.yield(node.value)
  if node.right then walk(node.right) end
end

local root, checksum = tree(1, 5000), 0
for _ = 1, 500 do
  local walker = coroutine.create(walk)
  local _, value = coroutine.resume(walker, root)
  while value do
    checksum = (checksum * 31 + value) % 1000000007
    _, value = coroutine.resume(walker)
  end
end

local function wait(ticks)
  while ticks > 0 do ticks = ticks - coroutine.yield() end
end

local function move_to(actor, goal)
  while actor.x ~= goal do
    actor.x = actor.x + (goal > actor.x and 1 or -1)
    wait(actor.pace)
  end
end

local function patrol(actor)
  while true do
    move_to(actor, actor.reach)
    wait(3)
    move_to(actor, 0)
    actor.laps = actor.laps + 1
  end
end

local actors = {}
for id = 1, 200 do
  local actor = { x = 0, laps = 0, pace = id % 3 + 1, reach = id % 17 + 1, script = coroutine.create(patrol) }
  coroutine.resume(actor.script, actor)
  actors[id] = actor
end
for _ = 1, 15000 do
  for _, actor in ipairs(actors) do coroutine.resume(actor.script, 1) end
end

local laps = 0
for _, actor in ipairs(actors) do laps = laps + actor.laps end
print(checksum, laps)
