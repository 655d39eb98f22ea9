-- Hot resumes and yields with every count of values, taken as fixed or as open results.
local yield, resume = coroutine.yield, coroutine.resume
local ROUNDS = 24000

local function digest(total, ...)
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    total = (total * 31 + (math.type(value) and value or value == nil and 1 or value and 2 or 3)) % 1000003
  end
  return (total * 7 + select("#", ...)) % 1000003
end

local seen
local bodies = {
  function() while true do yield() end end,
  function() while true do local a, b, c = yield(seen) seen = digest(seen, a, b, c) end end,
  function() while true do seen = digest(seen, yield(1, seen)) end end,
  function() while true do seen = seen + #{ 1, yield(1, 2, 3, 4, 5) } end end,
  function(...) while true do seen = digest(seen, (yield(seen, 2)), ...) end end,
  function()
    local function pass(a) return yield(a) end
    while true do seen = digest(seen, pass(seen)) end
  end,
  function()
    local function ask(a) return a, yield(a) end
    while true do seen = digest(seen, pcall(ask, (yield()))) end
  end,
}

for index, body in ipairs(bodies) do
  seen = 0
  local task, step, total = coroutine.create(body), coroutine.wrap(body), 0
  resume(task, 8, 9)
  step(7)
  for round = 1, ROUNDS do
    local ok, a, b = resume(task, round)
    total = digest(total, ok, a, b, (step(round)))
  end
  for round = 1, ROUNDS do
    total = digest(total, resume(task))
    total = digest(total, step(round, 2, 3, 4))
  end
  print(index, total, seen)
end

-- What is unusual comes late, when both sides are compiled.
local function late(surprise)
  local resumer = coroutine.running()
  local task = coroutine.create(function()
    for round = 1, math.huge do
      if round == ROUNDS - 5 then surprise(resumer) end
      yield(round)
    end
  end)
  local total = 0
  for _ = 1, ROUNDS do
    local ok, value = resume(task)
    total = total + (ok and value or #value)
  end
  debug.sethook()
  print(total, coroutine.status(task), debug.traceback(task):match("yield") ~= nil)
end

local calls = 0
local function count() calls = calls + 1 end
late(function() error("late", 0) end)
late(function() collectgarbage() end)
late(function() debug.sethook(count, "c") end)
print(calls)
late(function(resumer) debug.sethook(resumer, count, "c") end)
print(calls)
late(function(resumer) print(debug.getinfo(resumer, 0, "f").func == resume, coroutine.status(resumer)) end)

-- A yield that was plain a thousand times can still be refused.
local function offer(value) return yield(value) + 1 end
local next_offer = coroutine.wrap(function()
  for round = 1, ROUNDS do offer(round) end
  return pcall(table.sort, { 1, 2 }, offer)
end)
for _ = 1, ROUNDS do next_offer(0) end
print(next_offer(0))
