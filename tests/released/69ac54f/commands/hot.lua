local function square(n) return n * n end
local sum = 0
for n = 1, 12000 do sum = sum + square(n) end
print(sum)
