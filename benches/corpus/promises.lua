-- Serves requests with promises and coroutines that await them, on a simulated clock, with failures and time-outs.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end

local deferred = require("deferred")
local now, timers, pending = 0, {}, 0
local function after(ticks, action)
  local due = timers[now + ticks] or {}
  due[#due + 1] = action
  timers[now + ticks] = due
  pending = pending + 1
end
local function query(key)
  local reply = deferred.new()
  after(random(20), function()
    if random(25) == 1 then reply:reject("busy") else reply:resolve { key = key, size = random(900) } end
  end)
  return reply
end
local function with_retries(key, tries)
  return query(key):next(nil, function(reason)
    if tries == 1 then error(reason, 0) end
    return with_retries(key, tries - 1)
  end)
end
local function with_deadline(promise, ticks)
  local deadline = deferred.new()
  after(ticks, function() deadline:reject("late") end)
  return deferred.first { promise, deadline }
end
local function await(promise)
  local thread = coroutine.running()
  local function wake(ok) return function(value) after(1, function() assert(coroutine.resume(thread, ok, value)) end) end end
  promise:next(wake(true), wake(false))
  local ok, value = coroutine.yield()
  if not ok then error(type(value) == "string" and value or "partial", 0) end
  return value
end

local function serve(id)
  local user = await(with_deadline(with_retries("user/" .. id, 3), 22))
  local orders = {}
  for i = 1, user.size % 4 + 1 do
    orders[i] = with_retries(user.key .. "/order/" .. i, 2):next(function(order) return order.size * i end)
  end
  local total = 0
  for _, price in ipairs(await(deferred.all(orders))) do total = total + price end
  local receipts = await(deferred.map({ "audit", "mail" }, query))
  return user.key .. " " .. total + receipts[2].size
end

for client = 1, 100 do
  coroutine.wrap(function()
    for request = 1, 85 do add_text(select(2, pcall(serve, client * 1000 + request))) end
  end)()
end
while pending > 0 do
  now = now + 1
  for _, action in ipairs(timers[now] or {}) do
    pending = pending - 1
    action()
  end
  timers[now] = nil
end
print(("promises %d %d"):format(now, sum))
