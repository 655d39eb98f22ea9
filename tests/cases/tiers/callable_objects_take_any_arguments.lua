-- `__call` with open arguments and as an iterator, while the counts and the callees change.
local function sum(_, ...)
  local total = select("#", ...)
  for _, value in ipairs({ ... }) do total = total * 3 + value end
  return total
end
local adder = setmetatable({}, { __call = sum })
local chained = setmetatable({}, { __call = setmetatable({}, { __call = function(_, _, ...) return sum(nil, ...) end }) })
local items = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20 }

local function apply(callee, count) return callee(count, table.unpack(items, 1, count)) + 1 end
local function pass(callee, ...) return callee(...) end
for _, case in ipairs({ { adder, 2 }, { sum, 2 }, { adder, 0 }, { chained, 2 }, { adder, 20 } }) do
  local total = 0
  for round = 1, 7000 do total = total + apply(case[1], case[2]) + pass(case[1], round, case[2]) end
  print(total)
end
print(pcall(apply, {}, 2))

local function step(_, limit, index)
  if index < limit then return index + 1, -index, "more" end
end
local function walk(iterator)
  local total = 0
  for index, negative in iterator, 4, 0 do total = total + 10 * index + negative end
  return total
end
local stepper = setmetatable({}, { __call = step })
local indirect = setmetatable({}, { __call = setmetatable({}, { __call = function(_, ...) return step(...) end }) })
for _, iterator in ipairs({ stepper, function(...) return step(nil, ...) end, indirect, stepper }) do
  local total = 0
  for _ = 1, 7000 do total = total + walk(iterator) end
  print(total)
end
getmetatable(stepper).__call = nil
print(pcall(walk, stepper))
