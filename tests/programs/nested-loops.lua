-- A short loop inside a long one, and then a long loop inside a short one.
local total = 0
for row = 1, 3000 do
  for column = 1, 10 do total = total + row * column end
end
for round = 1, 2 do
  for step = 1, 20000 do total = total + round % step end
end
print(total)
