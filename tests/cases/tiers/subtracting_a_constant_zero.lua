-- Lua adds the opposite of an integer constant, which shows only in the sign of a zero.
local function differences(x, zero)
  return x - 0, x - zero, x - 0.0, 0 - x, x - 3
end

for round = 1, 30 do
  local results = { differences(-0.0, 0) }
  if round % 29 == 1 then print(table.unpack(results)) end
end
print(-0.0 - 0)
