-- Encodes links, tickets and contact cards as QR codes, at each level of error correction.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local qrencode = require("qrencode")
local names = { "Ada", "Brendan", "Chidi", "Dolores", "Eun-ji" }
local messages = {
  function() return ("https://example.com/orders/%d?customer=%s"):format(random(999999), pick(names)) end,
  function() return ("%09d"):format(random(999999999)):rep(random(6)) end,
  function() return ("TICKET %d/ROW %d/SEAT %d"):format(random(99999), random(40), random(30)) end,
  function() return ("BEGIN:VCARD\nFN:%s\nTEL:%d\nNOTE:%s\nEND:VCARD"):format(pick(names), random(9999999), ("Met at the fair. "):rep(random(6))) end,
}

for i = 1, 100 do
  local ok, modules = qrencode.qrcode(messages[i % #messages + 1](), random(4))
  assert(ok, modules)
  for _, column in ipairs(modules) do
    for _, module in ipairs(column) do add(module > 0 and 1 or 0) end
  end
end
print(("qrcode %d"):format(sum))
