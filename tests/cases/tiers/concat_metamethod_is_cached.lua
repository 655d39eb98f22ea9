-- One concatenation meets text, metamethods on either side, a changed metamethod, a yield and an error.
local function join(a, b) return a .. b end
local function kinds(a, b) return type(a) .. "+" .. type(b) end
local class = { __concat = kinds }
local object = setmetatable({}, class)

local function repeatedly(a, b)
  local last
  for _ = 1, 300 do last = join(a, b) end
  return last
end

print(repeatedly(object, "x"), repeatedly(1, object), repeatedly("a", 2), repeatedly("x", object))
class.__concat = function() end
print(repeatedly(object, object))
class.__concat = setmetatable({}, { __call = function(_, a, b) return kinds(b, a) end })
print(repeatedly(object, 1.5))

class.__concat = function(_, b) return coroutine.yield(b) end
local step, result = coroutine.wrap(repeatedly), nil
step(object, "y")
for i = 1, 300 do result = step(i) end
print(result)

class.__concat = nil
print((select(2, pcall(repeatedly, "x", object)):match("attempt.*")))
