-- Lookups that no inline cache covers remember that a class lacks a key. It must be found once the class has it.
local Base = { greet = function() return "base" end }
Base.__index = Base
local Middle = setmetatable({}, Base)
Middle.__index = Middle

local objects = {}
for i = 1, 20 do
  objects[i] = setmetatable(load("return { field" .. i .. " = true }")(), Middle)
end

local function tally(name)
  local seen = {}
  for _ = 1, 20 do
    for _, object in ipairs(objects) do
      local answer = object:greet() .. " " .. tostring(object[name]) .. " " .. tostring(rawget(Middle, name))
      seen[answer] = (seen[answer] or 0) + 1
    end
  end
  for answer, count in pairs(seen) do print(answer, count) end
end

tally("size")
Base.size = 1
tally("size")
Middle.size, Middle.greet = 2, function() return "middle" end
tally("size")
collectgarbage()
Middle.size, Middle.greet = nil, nil
tally("size")
rawset(Middle, "color", "red")
tally("color")
