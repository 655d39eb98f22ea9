-- MessagePack: each encoding at its edges, extensions, streams and broken input.
local mp = require "MessagePack"
local inspect = require "inspect"
local function hex(bytes) return (bytes:sub(1, 12):gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end
local function show(value)
  local packed = mp.pack(value)
  print(#packed, hex(packed), inspect(mp.unpack(packed)) == inspect(value))
end

for bits = 0, 63 do show((1 << bits) - 1) show(1 << bits) show(-(1 << bits) - 1) end
for _, float in ipairs { 0.0, -0.0, 0.1, 1e308, 5e-324, math.huge, -math.huge } do show(float) end
for _, size in ipairs { 0, 15, 16, 31, 32, 255, 256, 65536 } do
  local list = {}
  for index = 1, math.min(size, 300) do list[index] = index % 3 == 0 or index end
  show(("\xfe"):rep(size)) show(list)
end
show { key = { [2.5] = { false } } }
mp.set_array "with_hole" show { 1, nil, 3 }
mp.set_number "float" print(hex(mp.pack(0.1)), mp.unpack(mp.pack(0.1)))
mp.set_number "double"

mp.packers["function"] = function(buffer, value) mp.packers.ext(buffer, 7, string.dump(value)) end
mp.build_ext = function(tag, data) return tag == 7 and load(data) end
print(mp.unpack(mp.pack { function(a, b) return a // b end })[1](7, 2))

local parts = {}
for index = 1, 5000 do parts[index] = mp.pack { id = index, values = { index / 8, -index, tostring(index) } } end
local stream, at, sum = table.concat(parts), -6, 0
for _, record in mp.unpacker(function() at = at + 7; return at <= #stream and stream:sub(at, at + 6) or nil end) do
  sum = sum + record.id + record.values[1] + record.values[2] + #record.values[3]
end
print(#stream, sum)
for _, broken in ipairs { "", "\xc1", "\x92\1", "\1\2", "\xda\0\9abc" } do print(pcall(mp.unpack, broken)) end
print(pcall(mp.pack, coroutine.create(print)))
