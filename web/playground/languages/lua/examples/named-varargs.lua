global <const> print

local function largest(...numbers)
  local best = numbers[1]
  for i = 2, numbers.n do
    if numbers[i] > best then best = numbers[i] end
  end
  return best
end

local function score(i)
  return largest(i % 7, i % 11, i % 13)
end

local total = 0
for i = 1, 3000000 do
  total = total + score(i)
end
print(total)
