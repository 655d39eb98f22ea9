-- Large maps with string and sparse integer keys: filled, walked with pairs and thinned.
local names = {}
for i = 1, 50000 do names[i] = "user" .. i * 7 end

-- A sum does not depend on the order of a walk.
local total = 0
for round = 1, 14 do
  local by_name, by_id = {}, {}
  for i, name in ipairs(names) do
    by_name[name] = i + round
    by_id[i * 1009] = name
  end
  for _ = 1, 3 do
    for name, value in pairs(by_name) do total = total + value + #name end
  end
  for id, name in pairs(by_id) do
    if id % 3 == 0 then by_name[name] = nil end
  end
  local histogram = {}
  for _, value in pairs(by_name) do
    local bucket = value % 1000
    histogram[bucket] = (histogram[bucket] or 0) + 1
  end
  for bucket, count in pairs(histogram) do total = total + bucket * count end
end
print(total)
