-- A guard that fails soon after a library call with an effect must not make that call run again.
local function drain(list, weights)
  local last = table.remove(list)
  return last + weights.x
end
local function fill(list, weights)
  table.insert(list, 1)
  return weights.x + 1
end
local list, marked, sum = {}, setmetatable({}, {}), 0
for i = 1, 30000 do list[i] = i end
for i = 1, 20000 do
  local weights = { x = i == 19990 and 0.5 or 1 }
  sum = sum + drain(list, weights) + fill(marked, weights)
end
print(sum, #list, #marked)
