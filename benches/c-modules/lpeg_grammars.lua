-- A grammar for JSON that builds tables, and one for sums that calls back into Lua.
local lpeg = require("lpeg")
local P, R, S, V, C, Ct, Cg, Cf = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Ct, lpeg.Cg, lpeg.Cf

local function token(pattern) return pattern * S(" \n") ^ 0 end
local function list(item) return (item * (token(",") * item) ^ 0) ^ -1 end
local number = token((R("09") + ".") ^ 1 / tonumber)
local text = token('"' * C((1 - P('"')) ^ 0) * '"')

local json = P({
  "value",
  value = number + text + V("array") + V("object"),
  array = token("[") * Ct(list(V("value"))) * token("]"),
  object = token("{") * Cf(Ct("") * list(Cg(text * token(":") * V("value"))), rawset) * token("}"),
})
local sum = Cf(number * (token("+") * number) ^ 0, function(a, b) return a + b end)

local records = {}
for id = 1, 2000 do
  records[id] = ('{"id": %d, "name": "user %d", "tags": ["a", "b%d"], "at": [%d.5, 2]}'):format(id, id, id % 9, id)
end
local document = "[" .. table.concat(records, ",\n") .. "]"
local terms = ("12 + "):rep(5000) .. "0"

local total = 0
for _ = 1, 100 do total = total + json:match(document)[2000].id + sum:match(terms) end
print(total)
