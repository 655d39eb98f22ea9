-- Functions that get hot by calls, by loop iterations, and in one long loop.
local function straight(x) return x + 1 end

local function short_loop()
  local sum = 0
  for i = 1, 99 do sum = sum + i end
  return sum
end

local function long_loop()
  local sum = 0
  for i = 1, 5000 do sum = sum + i end
  return sum
end

local total = 0
for i = 1, 3000 do total = total + straight(i) end
for _ = 1, 20 do total = total + short_loop() + long_loop() end
print(total)
