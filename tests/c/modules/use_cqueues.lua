-- A scheduler in C that resumes coroutines, which yield from within C functions.
local cqueues, socket, condition = require("cqueues"), require("cqueues.socket"), require("cqueues.condition")

local loop, finished = cqueues.new(), condition.new()
local near, far = socket.pair()
local total = 0
loop:wrap(function()
  for line in far:lines("*l") do far:write(tonumber(line) * 2, "\n") end
  finished:signal()
end)
loop:wrap(function()
  for number = 1, 6000 do
    near:write(number, "\n")
    total = total + tonumber(near:read("*l"))
  end
  near:close()
  print("signalled", finished:wait())
end)
print(loop:loop(), total)

local inner = cqueues.new()
inner:wrap(function()
  cqueues.sleep(0.001)
  error("from the inner loop", 0)
end)
loop:wrap(function() print((select(2, inner:loop()))) end)
print(loop:loop())
