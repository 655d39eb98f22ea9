-- Watches sensors with reactive streams, whose sources and timers are coroutines of a cooperative scheduler.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end

local Rx = require("rx")
local scheduler = Rx.CooperativeScheduler.create()
local alarms = Rx.Subject.create()
local threshold = Rx.BehaviorSubject.create(60)
local function mean(...)
  local total = 0
  for _, value in ipairs { ... } do total = total + value end
  return total / select("#", ...)
end

for id = 1, 20 do
  local readings = Rx.Subject.create()
  local sensor = Rx.Observable.fromCoroutine(function()
    local level = 50
    for tick = 1, 5000 do
      level = math.max(0, math.min(100, level + random(11) - 6))
      coroutine.yield { tick = tick, level = level, is_valid = random(20) > 1 }
    end
  end, scheduler)
  sensor:compact():subscribe(function(reading) readings:onNext(reading) end, error, function() readings:onCompleted() end)

  local levels = readings:filter(function(reading) return reading.is_valid end):pluck("level")
  levels:window(5):map(mean):map(math.floor):distinctUntilChanged():subscribe(add)
  levels:buffer(16):map(math.max):scan(function(total, peak) return total + peak end, 0):last():subscribe(add)
  levels:combineLatest(threshold, function(level, limit) return level > limit end)
    :distinctUntilChanged()
    :filter(function(is_high) return is_high end)
    :delay(id % 3 + 1, scheduler)
    :subscribe(function() alarms:onNext("sensor " .. id) end)
end
alarms:flatMap(function(name) return Rx.Observable.of("log " .. name, "page " .. name) end):subscribe(add_text)
scheduler:schedule(function()
  for _ = 1, 100 do
    threshold:onNext(40 + random(40))
    coroutine.yield(50)
  end
end)

while not scheduler:isEmpty() do scheduler:update(1) end
print(("rx %d"):format(sum))
