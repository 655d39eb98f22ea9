-- Runs one pattern of `npm run bench:cliffs`: main.lua SUBJECT NAME SCALE. With only a subject, lists its patterns.
-- A pattern does work in proportion to the scale, and returns what must be the same in every engine.
local subject, name, scale = ...
local patterns = dofile(subject .. ".lua")

if name then
  print(patterns[name](math.tointeger(scale)))
  return
end

local names = {}
for key in pairs(patterns) do names[#names + 1] = key end
table.sort(names)
print(table.concat(names, "\n"))
