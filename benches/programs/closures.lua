-- Iterator pipelines and counters made of short-lived closures.
local function range(limit)
  local i = 0
  return function()
    i = i + 1
    if i <= limit then return i end
  end
end

local function map(source, transform)
  return function()
    local value = source()
    if value then return transform(value) end
  end
end

local function filter(source, accepts)
  return function()
    for value in source do
      if accepts(value) then return value end
    end
  end
end

local function accumulator()
  local sum = 0
  return function(value) sum = sum + value end, function() return sum end
end

local total = 0
for round = 1, 120000 do
  local add, sum = accumulator()
  local scaled = map(range(40), function(value) return value * round end)
  for value in filter(scaled, function(value) return value % 3 ~= 0 end) do add(value) end
  total = (total + sum()) % 1000000007
end
print(total)
