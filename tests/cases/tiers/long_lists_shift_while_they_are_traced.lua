-- A long list is traced in pieces. Items that move across the edge of a piece must survive.
collectgarbage("incremental", 100) -- With no pause, every step works.
local LENGTH = 20000

local function check(name, move)
  local list = {}
  for i = 1, LENGTH do list[i] = "item " .. (i * 7919 % LENGTH) end
  collectgarbage()
  for _ = 1, 2 do
    repeat move(list) until collectgarbage("step", 8)
  end
  local sum = 0
  for _, item in ipairs(list) do sum = sum + tonumber(item:match("%d+")) end
  print(name, #list, sum)
end

check("remove", function(list) list[LENGTH] = table.remove(list, 1) end)
check("insert", function(list) table.insert(list, 1, table.remove(list)) end)
local turns = 0
check("sort", function(list)
  turns = turns + 1
  if turns <= 4 then
    table.insert(list, 1, table.remove(list))
    table.sort(list)
  end
end)
