-- Integers, in order and at random: a counting sort of two million keys, then sums over ranges.
local COUNT, KEYS = 2000000, 1000000
local seed = 42
local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit + 1
end

local keys, ends, sorted = {}, {}, {}
for i = 1, COUNT do keys[i], sorted[i] = random(KEYS), 0 end
for key = 1, KEYS do ends[key] = 0 end
for _, key in ipairs(keys) do ends[key] = ends[key] + 1 end
for key = 2, KEYS do ends[key] = ends[key] + ends[key - 1] end
for i = COUNT, 1, -1 do
  local key = keys[i]
  sorted[ends[key]] = key
  ends[key] = ends[key] - 1
end

local sums = { [0] = 0 }
for i = 1, COUNT do sums[i] = sums[i - 1] + sorted[i] end
local checksum = 0
for _ = 1, 500000 do
  local last = random(COUNT)
  checksum = (checksum * 31 + sums[last] - sums[random(last) - 1]) % 1000000007
end
print(checksum)
