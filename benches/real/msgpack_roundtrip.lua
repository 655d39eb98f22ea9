-- A real program on binary strings: MessagePack packs and unpacks sensor readings, then prints checksums.
-- Needs Debian's lua-messagepack on LUA_PATH.
local mp = require "MessagePack"

local readings = {}
for i = 1, 3000 do
  readings[i] = {
    sensor = "probe-" .. i % 50,
    time = 1700000000 + i * 60,
    valid = i % 11 ~= 0,
    samples = {i / 8, -i, i * i, i % 200},
    place = {floor = i % 9, room = ("R%03d"):format(i % 300)},
  }
end

local bytes, total = 0, 0
for _ = 1, tonumber(arg[1]) or 20 do
  local packed = mp.pack(readings)
  bytes = bytes + #packed
  for _, reading in ipairs(mp.unpack(packed)) do
    total = total + reading.samples[1] + reading.samples[4] + #reading.place.room
  end
end
print(("%d %.2f"):format(bytes, total))
