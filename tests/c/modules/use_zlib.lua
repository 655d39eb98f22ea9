-- Streams that are closures with upvalues, and large buffers.
local zlib = require("zlib")

local deflate, pieces, plain = zlib.deflate(), {}, {}
for round = 1, 12000 do
  plain[round] = ("line %d of the text\n"):format(round * round % 1013)
  pieces[round] = deflate(plain[round])
end
local packed = table.concat(pieces) .. deflate("", "finish")
local text, has_ended, read, written = zlib.inflate()(packed)
print(text == table.concat(plain), has_ended, read == #packed, written, zlib.crc32()(text))
print((pcall(zlib.inflate(), "not compressed")))
