-- Integers in rows that start at 0: the table of a longest common subsequence, and the walk back through it.
local LENGTH = 4000
local seed = 42
local function strand()
  local bases = {}
  for i = 1, LENGTH do
    seed = seed * 16807 % 2147483647
    bases[i] = seed % 4
  end
  return bases
end

local a, b = strand(), strand()
local lengths = { [0] = {} }
for j = 0, LENGTH do lengths[0][j] = 0 end
for i = 1, LENGTH do
  local above, row = lengths[i - 1], { [0] = 0 }
  for j = 1, LENGTH do
    if a[i] == b[j] then
      row[j] = above[j - 1] + 1
    elseif above[j] > row[j - 1] then
      row[j] = above[j]
    else
      row[j] = row[j - 1]
    end
  end
  lengths[i] = row
end

local i, j, checksum = LENGTH, LENGTH, 0
while i > 0 and j > 0 do
  if a[i] == b[j] then
    checksum = (checksum * 31 + a[i]) % 1000000007
    i, j = i - 1, j - 1
  elseif lengths[i - 1][j] > lengths[i][j - 1] then
    i = i - 1
  else
    j = j - 1
  end
end
print(lengths[LENGTH][LENGTH], checksum)
