-- Each call takes at least a millisecond of processor time.
local function slow(x)
  local deadline = os.clock() + 0.001
  repeat until os.clock() >= deadline
  return x + 1
end

local function tick(x) return x + 1 end

local total = 0
for i = 1, 100 do total = total + slow(i) + tick(i) end
print(total)
