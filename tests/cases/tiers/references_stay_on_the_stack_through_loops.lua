-- Compiled code stores a reference only once for a loop that leaves it in place. The collector must see it all along.
local churn = load("return function(i) if i % 7 == 0 then collectgarbage() end return { i } end")()

local function keeps(first, second, rounds)
  local total = 0
  for i = 1, rounds do total = total + churn(i)[1] end
  return first.name .. second.name .. total
end

local function swaps(first, second, rounds)
  for i = 1, rounds do
    churn(i)
    first, second = second, first
  end
  return first.name .. second.name
end

local function replaces(first, second, rounds)
  local alias = first
  for i = 1, rounds do
    for j = 1, 2 do churn(i + j) end
    if i % 3 == 0 then first = { name = second.name .. i } end
  end
  return first.name .. alias.name
end

local function forwards(first, ...)
  for i = 1, 4 do churn(i + select("#", ...), ...) end
  return first.name .. (...).name
end

for _, subject in ipairs({ keeps, swaps, replaces, forwards }) do
  local last
  for round = 1, 30 do last = subject({ name = "a" .. round }, { name = "b" .. round }, round % 8 + 1) end
  print(last)
end
