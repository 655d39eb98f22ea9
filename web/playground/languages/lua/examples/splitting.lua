local function add(a, b)
  return a + b
end

local function count()
  local n = 0
  for i = 1, 100 do n = add(n, i) end
  return n
end

local function measure()
  local x = 0.0
  for _ = 1, 100 do x = add(x, 0.25) end
  return x
end

local n, x
for _ = 1, 50000 do
  n, x = count(), measure()
end
print(n, x)
