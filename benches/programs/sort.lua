-- table.sort on records with a comparator, and on plain numbers.
local seed = 42
local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit
end

-- No two records tie, so every sorting algorithm gives one order.
local function by_rank(a, b)
  if a.score ~= b.score then return a.score > b.score end
  return a.id < b.id
end

local checksum = 0
for _ = 1, 16 do
  local players, numbers = {}, {}
  for id = 1, 20000 do
    players[id] = { id = id, score = random(1000) }
    numbers[id] = random(1000000)
  end
  table.sort(players, by_rank)
  table.sort(numbers)
  for i, player in ipairs(players) do checksum = (checksum * 31 + player.id + numbers[i]) % 1000000007 end
end
print(checksum)
