-- A weak field is cleared even if a finalizer revives its value, and no cache may go on using that.
local function doom(value) setmetatable({}, { __gc = function() REVIVED = value end }) end
local function weak(fields) return setmetatable(fields, { __mode = "v" }) end

local function check(make, source)
  local read, found = load(source), 0
  local value = load("return 'found'")
  local object = make(value)
  for _ = 1, 3000 do found = found + (read(object) and 1 or 0) end
  collectgarbage("stop")
  doom(value)
  value, REVIVED = nil, nil
  collectgarbage()
  collectgarbage("restart")
  print(found, type(REVIVED), (pcall(function() assert(read(object)) end)))
end

check(function(value) return setmetatable({}, weak { __index = value }) end, "return (...).field")
check(function(value) return setmetatable({}, weak { __add = value }) end, "return (...) + 1")
check(function(value)
  local class = { method = value }
  local object, mode = setmetatable({}, { __index = class }), {}
  setmetatable(class, mode)
  return { object = object, mode = mode }
end, "local it = ...; local method = it.object.method; it.mode.__mode = 'v'; return method")
