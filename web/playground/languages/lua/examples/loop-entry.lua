local function next_seed(seed)
  return (seed * 1103515245 + 12345) & 0x7fffffff
end

-- This code is called once, so counting calls would never compile it.
local seed, heads = 42, 0
for _ = 1, 10000000 do
  seed = next_seed(seed)
  heads = heads + (seed >> 30)
end
print(heads .. " heads")
