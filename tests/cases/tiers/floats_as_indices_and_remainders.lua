-- Code that has only met whole floats and powers of two then meets all the others.
local function read(list, key) return list[key] end
local function write(list, key, value) list[key] = value end
local function remainder(a, b) return a % b end
local function low_byte(a) return a % 256 end

local short, long = { 10, 20, 30, 40 }, {}
for i = 1, 20000 do long[i] = i end
local sum = 0
for i = 1, 20000 do
  local key = (i % 4 + 1) / 1
  write(short, key, read(short, key) + 1)
  write(long, i / 1, read(long, i / 1) + 1)
  sum = sum + remainder(i * 1.25, 2 ^ (i % 8)) + low_byte(i * 0.75)
end
print(sum, short[1], short[4], long[1], long[20000])

local seen = setmetatable({ 1, 2 }, {
  __index = function(_, key) return math.type(key) end,
  __newindex = function(_, key) print("stores", key) end,
})
for _, key in ipairs({ 1.0, 1.5, 0.0, -0.0, -1.0, 4.0, 5.0, 2 ^ 32 + 1, 2 ^ 63, -2 ^ 63, 1 / 0 }) do
  print(key, read(short, key), read(long, key), read(seen, key))
  write(short, key, "s")
  write(long, key, 0.5)
  write(seen, key, 3)
  print(read(short, key), read(long, key), #short, #long)
end
print(read(short, 0 / 0), pcall(write, short, 0 / 0, 1))
write(short, 5.0, nil)
print(#short)

local numbers = { 0.0, -0.0, 5e-324, -5e-324, 0.3, 0.5, 1.0, 3.0, 4.0, -4.0, -5.5, 2 ^ 53 + 2, 2 ^ 1023, 1.7e308, 1 / 0, -1 / 0, 0 / 0 }
local function show(x) return x ~= x and "nan" or ("%a"):format(x) end
for _, a in ipairs(numbers) do
  local row = { show(low_byte(a)) }
  for _, b in ipairs(numbers) do row[#row + 1] = show(remainder(a, b)) end
  print(table.concat(row, " "))
end
