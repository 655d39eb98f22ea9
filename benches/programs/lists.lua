-- table.insert and table.remove: a stack, a short queue and a list kept in order.
local checksum = 0
local function mix(number) checksum = (checksum * 31 + number) % 1000000007 end

for round = 1, 1200 do
  local stack = {}
  for i = 1, 2000 do table.insert(stack, i + round) end
  while #stack > 0 do mix(table.remove(stack)) end

  local queue = {}
  for i = 1, 1000 do
    table.insert(queue, i)
    if #queue > 16 then mix(table.remove(queue, 1)) end
  end

  local ordered = {}
  for i = 1, 150 do
    local value, place = i * round % 211, 1
    while ordered[place] and ordered[place] < value do place = place + 1 end
    table.insert(ordered, place, value)
  end
  mix(table.remove(ordered, 75))
end
print(checksum)
