-- Inlined returns that put different numbers of values before a call's results must each reach their consumer.
local values = { 1, 2, 3 }
local function some(i)
  if i % 2 == 0 then return i, table.unpack(values, 1, i % 3) end
  return table.unpack(values, 1, i % 4)
end
local function count(i) return select("#", some(i)) + #{ some(i) } end
local sum = 0
for i = 1, 30000 do sum = sum + count(i) end
print(sum)
