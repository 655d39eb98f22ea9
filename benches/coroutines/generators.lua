-- coroutine.wrap as the iterator of a `for`: a long pipeline, permutations, then many short generators.
local function range(limit)
  return coroutine.wrap(function()
    for i = 1, limit do coroutine.yield(i) end
  end)
end

local function filter(source, keeps)
  return coroutine.wrap(function()
    for value in source do
      if keeps(value) then coroutine.yield(value) end
    end
  end)
end

local function permute(items, count)
  if count <= 1 then return coroutine.yield(items) end
  for i = 1, count do
    items[i], items[count] = items[count], items[i]
    permute(items, count - 1)
    items[i], items[count] = items[count], items[i]
  end
end

local checksum = 0
local function add(n) checksum = (checksum * 31 + n) % 1000000007 end

for value in filter(range(3000000), function(n) return n % 3 ~= 0 end) do add(value) end
for items in coroutine.wrap(function() permute({ 1, 2, 3, 4, 5, 6, 7, 8, 9 }, 9) end) do add(items[1] + items[5]) end
for i = 1, 80000 do
  for value in range(i % 20) do add(value) end
end
print(checksum)
