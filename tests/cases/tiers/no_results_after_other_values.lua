-- A call that returns nothing must give nil after other values too, wherever its results were moved.
local t = {}
local function g() return table.unpack(t) end
local function k() return 1, g() end
local function main() local a, b = k() return b end
local bad, ex = 0
for i = 1, 30000 do
  t[1] = i % 2 == 0 and i or nil
  local b = main()
  if b ~= t[1] then bad = bad + 1; ex = b end
end
print(bad, ex)
