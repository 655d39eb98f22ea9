-- inspect: every type, cycles, metatables, options, and output that loads back.
local inspect = require "inspect"

print(inspect(nil), inspect(1.5), inspect(-0.0), inspect(math.maxinteger), inspect("it's \"quoted\"\n\0011\t\200"))
local shared = { "shared" }
local mixed = { 1, 2, nil, 4, [-1] = print, [2.5] = io.stdout, [true] = shared, ["two words"] = shared, ["end"] = coroutine.create(print) }
mixed.self, mixed[{ "key" }] = mixed, false
setmetatable(mixed, { __index = { inherited = true }, __mode = "" })
print(inspect(mixed)) print(inspect(mixed, { depth = 1, newline = "|", indent = "." }))
print(inspect({ user = { name = "ada", password = "secret", keys = { 1, 2 } } }, {
  process = function(item, path)
    if path[#path] == "password" then return "***" end
    return math.type(item) and path[#path] ~= inspect.KEY and item * 10 or item
  end,
}))

local function tree(depth)
  local node = { depth, depth / 4, ("\r"):rep(depth) }
  for index = 1, depth do node["child" .. index] = tree(depth - 1) end
  return node
end
local text = inspect(tree(6))
print(#text, text:sub(1, 600), inspect(assert(load("return " .. text))()) == text)
