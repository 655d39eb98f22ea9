-- Bare switches: a round robin of tasks that trade values with the scheduler.
local function task(step)
  local total = 0
  while true do total = (total + coroutine.yield(total, step) * step) % 65521 end
end

local tasks = {}
for id = 1, 100 do
  tasks[id] = coroutine.create(task)
  coroutine.resume(tasks[id], id)
end

local checksum = 0
for round = 1, 70000 do
  for id = 1, #tasks do
    local _, total, step = coroutine.resume(tasks[id], round)
    checksum = (checksum + total + step) % 1000000007
  end
end
print(checksum)
