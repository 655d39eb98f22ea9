-- The math library, with the functions kept from Lua 5.3.
local function try(...) print(pcall(...)) end
print(math.pi, math.huge, math.maxinteger, math.mininteger)
print(math.floor(-1.5), math.ceil(-1.5), math.floor(3), math.ceil("2.5"), math.floor(1e100))
print(math.abs(-2), math.abs(-2.5), math.abs(math.mininteger), math.fmod(-7, 2), math.fmod(7.5, -2), math.fmod(math.mininteger, -1))
print(math.modf(-3.5)) print(math.modf(5)) print(math.modf(math.huge))
print(math.max(1, 2.5, 2), math.min(1, 1.0), math.max("a", "b"), math.ult(1, -1))
local ordered = { __lt = function(a, b) return a[1] < b[1] end }
local one, two, three = setmetatable({ 1 }, ordered), setmetatable({ 2 }, ordered), setmetatable({ 3 }, ordered)
print(math.max(two, three, one)[1], math.min(two, one, three)[1])
print(math.tointeger(3.0), math.tointeger(3.5), math.tointeger("4"), math.type(1), math.type(1.0), math.type("1"))
for _, name in ipairs { "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "sqrt", "deg", "rad", "sinh", "cosh", "tanh", "log10" } do
  print(name, ("%.12f"):format(math[name](0.5)))
end
print(math.atan(1, -1), math.atan2(1, 1), math.log(8, 2), math.log(1000, 10), math.log(81, 3), math.pow(2, 10))
print(math.frexp(12)) print(math.frexp(5e-324)) print(math.frexp(0))
print(math.ldexp(0.75, 4), math.ldexp(1, -1074), math.ldexp(5e-324, 2000), math.ldexp(1, 5000), math.ldexp(1, -5000))
print(math.randomseed(42, 7)) print(math.random(), math.random(10), math.random(-5, 5), math.random(0))
local first, second = math.randomseed()
local drawn = math.random(0)
math.randomseed(first, second)
print(math.random(0) == drawn)
try(math.floor) try(math.fmod, 1, 0) try(math.max) try(math.random, 2, 1) try(math.random, 1, 2, 3) try(math.type)
