-- One `setmetatable` and one `==` that have met too many classes to tell apart keep all of their special cases.
local function adopt(object, class) return setmetatable(object, class) end
local function equal(a, b) return a == b end

local classes = {}
for i = 1, 20 do
  classes[i] = { __index = { number = i }, __eq = function(a, b) return a.number % 2 == b.number % 2 and i end }
end
local sum, equals = 0, 0
for i = 1, 20000 do
  local a, b = adopt({}, classes[i % 20 + 1]), adopt({}, classes[i % 7 + 1])
  sum = sum + a.number + adopt(b, classes[3]).number
  if equal(a, b) then equals = equals + 1 end
end
print(sum, equals)

local first = adopt({}, classes[1])
print(equal(first, first), equal({}, {}), equal(first, 1), equal(io.stdout, io.stderr), equal(("x"):rep(99), ("x"):rep(99)))
print(equal({ number = 3 }, first), pcall(equal, {}, first))
print(pcall(equal, adopt({}, { __eq = 1 }), {}))

print(pcall(adopt, adopt({}, { __metatable = false }), classes[1]))
print(getmetatable(adopt(first, nil)), pcall(adopt, first, 1))

local parent = {}
local child = adopt({}, { __index = parent })
local function inherited() return child.number end
for _ = 1, 20000 do inherited() end
adopt(parent, classes[5])
print(inherited())

local weak = adopt({ {} }, { __mode = "v" })
local finalized = false
local function drop() adopt({}, { __gc = function() finalized = true end }) end
drop()
collectgarbage()
collectgarbage()
print(weak[1], finalized)
