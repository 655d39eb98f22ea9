-- A weak table that never leaves a hot function must still lose its entries.
local weak = {__mode = "v"}
local function wait(limit)
  local w = setmetatable({x = {}}, weak)
  local n = 0
  while w.x and n ~= limit do n = n + 1; sink = {n} end
  return w.x == nil
end
for i = 1, 3 do wait(-1) end
for i = 1, 50000 do wait(3) end
print(wait(-1))
