-- Each byte order with each kind of item, in loops that get hot.
local function hex(text) return (text:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end

local function show(format, ...)
  local packed
  for _ = 1, 200 do packed = string.pack(format, ...) end
  print(format, hex(packed), string.unpack(format, packed))
end

for _, order in ipairs { "", "<", ">", "=", "><", "<>", " >" } do
  show(order .. "fd", 1.5, -0.1)
  show(order .. "!bfbnbd", 1, 0.1, 2, math.huge, 3, -0.0)
  show(order .. "i3zs2c5", -2, "name", "a longer text than sixteen bytes", "ab" .. "cde")
end
show(">d<d>f<f", 1, 1, 1, 1)
print(hex(string.pack("c5z", "ab", "")), string.packsize(">"), #string.pack("<"), string.unpack(">", ""))

-- A string that nothing takes is still checked, and the results before it are whole.
local function first(data) return (string.unpack("<i2zs1", data)) end
local function two(data)
  local number, name = string.unpack("<i2zs1", data)
  return number + #name
end
local sum = 0
for i = 1, 20000 do
  local data = string.pack("<i2zs1", i, "n" .. i, "rest")
  sum = sum + first(data) + two(data)
end
print(sum)
print(pcall(first, "\1\0name"))
print(pcall(two, "\1\0name\0\9short"))
