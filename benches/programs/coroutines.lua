-- Coroutine switches: a chain of generators, then a scheduler of many short tasks.
local function numbers(limit)
  return coroutine.wrap(function()
    for i = 1, limit do coroutine.yield(i) end
  end)
end

local function running_sums(source)
  return coroutine.wrap(function()
    local sum = 0
    for value in source do
      sum = (sum + value) % 65521
      coroutine.yield(sum)
    end
  end)
end

local total = 0
for value in running_sums(running_sums(numbers(1200000))) do total = total + value end

local function sleep(ticks)
  for _ = 1, ticks do coroutine.yield() end
end

local switches = 0
for _ = 1, 150 do
  local ready = {}
  for id = 1, 1000 do ready[id] = coroutine.create(function() sleep(id % 20) end) end
  while #ready > 0 do
    local waiting = {}
    for _, task in ipairs(ready) do
      assert(coroutine.resume(task))
      switches = switches + 1
      if coroutine.status(task) ~= "dead" then waiting[#waiting + 1] = task end
    end
    ready = waiting
  end
end
print(total, switches)
