-- Encodes and decodes a list of records.
local cjson = require("cjson")

local records = {}
for id = 1, 2000 do
  local address = { street = "street " .. id % 50, city = "city " .. id % 7 }
  records[id] = { id = id, name = "user " .. id, tags = { "a", "b" .. id % 9 }, active = id % 2 == 0, address = address }
end

local total = 0
for _ = 1, 150 do
  local text = cjson.encode(records)
  total = total + #text + #cjson.decode(text)
end
print(total)
