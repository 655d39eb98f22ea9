-- A hot generic for that has met lists and custom iterators must visit each key of a map once, across an exit.
local function walk(stop, f, s, c)
  local n = 0
  for _, v in f, s, c do
    n = n + 1
    if v == stop then return n end
    if v == "rare" then n = n + 0 end
  end
  return n
end
local iterators, list = {}, { 1, 2, 3 }
for i = 1, 8 do iterators[i] = load("return function(_, i) if i < 3 then return i + 1, i end end")() end
for i = 1, 20000 do
  walk(2, pairs(list))
  walk(99, iterators[i % 8 + 1], nil, 0)
end
print(walk(99, pairs { 1, 2, a = 3, b = 4, c = "rare", d = 6 }))

-- Emptying a map by `next` must find keys that come back behind its position.
local map, removed = {}, 0
for i = 1, 1000 do map["k" .. i] = i end
while next(map) do
  map[next(map)], removed = nil, removed + 1
  if removed == 500 then for i = 1, 1000 do map["k" .. i] = i end end
end
print(removed)
