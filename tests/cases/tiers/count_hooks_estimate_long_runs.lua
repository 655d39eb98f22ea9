-- A long run's count is an estimate, which must stay near the true one wherever the work is done.
local function fires(count, work)
  local calls = 0
  debug.sethook(function() calls = calls + 1 end, "", count)
  work()
  debug.sethook()
  return calls
end

local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local works = {
  { "loop", function() local sum = 0 for i = 1, 100000 do sum = sum + i % 7 end end },
  { "recursion", function() fib(22) end },
  { "allocation", function() local last for i = 1, 50000 do last = { i, tostring(i) } end end },
}
for _, work in ipairs(works) do
  local exact = fires(50, work[2]) * 50
  for _, count in ipairs({ 1000, 30000 }) do
    local ratio = fires(count, work[2]) * count / exact
    print(work[1], count, ratio > 0.25 and ratio < 4)
  end
end

-- The hook can stop an endless loop at any depth, and is still the one that was set.
local function spin(depth) if depth > 0 then spin(depth - 1) end while true do end end
local budget = 300
local function spend()
  budget = budget - 1
  if budget == 0 then error(debug.getinfo(2, "f").func == spin and "over budget", 0) end
end
local task = coroutine.create(spin)
debug.sethook(task, spend, "", 1000)
print(coroutine.resume(task, 50))
print(debug.gethook(task) == spend, select(2, debug.gethook(task)))

-- Another kind of hook sees everything again at once.
local lines = {}
debug.sethook(function() end, "", 1e6)
for _ = 1, 100000 do end
debug.sethook(function(_, line) lines[#lines + 1] = line end, "l")
local first = 1
local second = first + 1
debug.sethook()
print(second, table.concat(lines, " "))
