-- Does one small piece of real work again and again, and prints a line after each. It needs Debian's lua-messagepack.
local mp = require "MessagePack"

local readings = {}
for i = 1, 300 do readings[i] = {sensor = "probe-" .. i % 50, time = 1700000000 + i, samples = {i / 8, -i, i * i}} end

for _ = 1, 400 do
  io.write(#mp.unpack(mp.pack(readings)), "\n")
  io.flush()
end
