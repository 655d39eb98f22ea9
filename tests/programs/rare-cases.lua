-- `scale` meets a float now and then at first, and later all the time.
local function scale(x)
  return x * 2 + 1
end

local total = 0
for i = 1, 5000 do
  total = total + scale(i % 1500 == 0 and 0.5 or i)
end
print(total)
for _ = 1, 3000 do
  total = total + scale(0.25)
end
print(total)
