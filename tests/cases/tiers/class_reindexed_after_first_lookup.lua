-- A class that is its own __index must be seen to get another one, also by the very first lookup through it.
local Class = { name = "class" }
Class.__index = Class
local object = setmetatable({}, Class)
local function name() return object.name end
local names = {}
for i = 1, 30000 do
  if i == 29000 then Class.__index = { name = "other" } end
  names[name()] = i
end
print(names.class, names.other)
