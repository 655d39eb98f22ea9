-- dkjson: numbers, escapes, errors with positions, metatables, and a document that goes there and back.
local json = require "dkjson"
local order = { keyorder = { "id", "name", "score", "tags", "children", "empty" } }

for _, text in ipairs {
  "0", "-0.0", "1e3", "9007199254740993", "1.5E-7", "123456789012345678901234567890", "[true,false,null,[]]",
  [["\u00e9\ud83d\ude00\n\/\u0000"]], '\239\187\191 /* comment */ {"name": {}} // end', "[1, 2", '{"id" 1}', '"open', "\n\n  nul",
} do
  local value, position, problem = json.decode(text, 1, json.null)
  print(json.encode(value), math.type(value), position, problem)
end
print(json.encode { 1 / 0, 0 / 0, 0.1, 1e15, math.mininteger, "\1\127\u{2028}\"" }, json.encode { [1] = 1, [4] = 4 })
print(json.encode(setmetatable({}, { __tojson = function() return '"custom"' end })))
local cycle = {}
cycle[1] = cycle
print(pcall(json.encode, cycle)) print(pcall(json.encode, { print })) print(pcall(json.encode, { [true] = 1 }))

math.randomseed(1)
local function tree(depth)
  local node = { id = math.random(1 << 40), name = utf8.char(math.random(32, 0x2fff), 34, 9), score = math.random(9999) / 64 }
  node.tags, node.children = { depth % 2 == 0, ("tag"):rep(depth) }, {}
  for index = 1, depth do node.children[index] = tree(depth - 1) end
  return node
end
print(json.encode(tree(2), { indent = true, keyorder = order.keyorder }))
local text = json.encode(tree(6), order)
print(#text, text:sub(-300), json.encode(json.decode(text), order) == text)
