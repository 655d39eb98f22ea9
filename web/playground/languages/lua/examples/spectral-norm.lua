-- The spectral norm of an infinite matrix, by the power method.
local N = 300

local function entry(i, j)
  local diagonal = i + j - 2
  return 1 / (diagonal * (diagonal + 1) // 2 + i)
end

local function transposed(i, j) return entry(j, i) end

local function row_times(matrix, i, vector)
  local sum = 0.0
  for j = 1, N do sum = sum + matrix(i, j) * vector[j] end
  return sum
end

local function times(matrix, vector)
  local result = {}
  for i = 1, N do result[i] = row_times(matrix, i, vector) end
  return result
end

local function dot(a, b)
  local sum = 0.0
  for i = 1, N do sum = sum + a[i] * b[i] end
  return sum
end

local u, v = {}, nil
for i = 1, N do u[i] = 1.0 end
for _ = 1, 10 do
  v = times(transposed, times(entry, u))
  u = times(transposed, times(entry, v))
end
print(string.format("%.9f", math.sqrt(dot(u, v) / dot(v, v))))
