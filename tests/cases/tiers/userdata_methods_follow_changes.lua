-- A cached method of a userdata gives way to a new method, to another metatable, and to none.
local file = io.stdout
local original = debug.getmetatable(file)
local methods = { name = function() return "first" end }
debug.setmetatable(file, { __index = methods })

local function name_of(object) return object:name() end
local function report()
  local ok, name
  for _ = 1, 40 do ok, name = pcall(name_of, file) end
  print(ok, ok and name)
end

report()
function methods.name() return "second" end
report()
debug.getmetatable(file).__index = { name = function() return "third" end }
report()
debug.setmetatable(file, { __index = function() return function() return "fourth" end end })
report()
debug.setmetatable(file, nil)
report()
debug.setmetatable(file, original)
report()
