-- The table library, on plain tables and through metamethods.
local function try(...) print(pcall(...)) end
local function proxy(items)
  return setmetatable({}, {
    __index = function(_, index) return items[index] end,
    __newindex = function(_, index, value) items[index] = value end,
    __len = function() return #items end,
  })
end
local function inheriting(items) return setmetatable(items, { __index = {} }) end

for _, wrap in ipairs { function(items) return items end, proxy, inheriting } do
  local list = wrap { 3, 1 }
  table.insert(list, 4) table.insert(list, 1, 5) table.insert(list, 3, 2.5) table.insert(list, 6, 0)
  print(table.concat(list, ","), table.concat(list), table.concat(list, 0, 2, 3), table.concat(list, ",", 3, 2))
  print(table.remove(list), table.remove(list, 2), table.remove(list, #list + 1), table.unpack(list))
  table.sort(list) print(table.unpack(list, 2, 5))
  table.sort(list, function(a, b) return a > b end) print(table.unpack(list, -1, 2))
  print(table.unpack(table.move(list, 1, 3, 2))) print(table.unpack(table.move(list, 2, 4, 1)))
  print(table.unpack(table.move(list, 1, 2, 2, wrap { "x" })))
  try(table.insert, list, 9, 1) try(table.remove, list, 9) try(table.concat, list, "", 1, 9)
end
print(table.remove({}), table.remove({ [0] = "zero" }), table.pack().n, table.pack(1, nil, 3).n, table.pack(1, nil, 3)[3])
try(table.insert, {}) try(table.insert, 1, 1) try(table.concat, { {} }) try(table.unpack, {}, 1, 1e8)
try(table.insert, setmetatable({}, { __len = function() return "long" end }), 1)
try(table.move, {}, 0, math.maxinteger, 1) try(table.move, {}, 1, 2, math.maxinteger)

local sparse = {}
for power = 0, 50 do sparse[1 << power] = true end
print(sparse[#sparse], collectgarbage("count") < 100000)

local function sorted(list, order) table.sort(list, order); return table.concat(list, " ") end
print(sorted { "pear", "", "apple", "Fig" }, sorted { 2.5, -1.5, 0.0 }, sorted { 2, 1.5, 1 })
try(table.sort, { 1, "a" }) try(table.sort, { 1, 2 }, 3) try(table.sort, { 1, 2, 3, 4, 5 }, function() return true end)

-- Equal items end up where Lua 5.4 puts them.
local ranked, by_rank = {}, { __lt = function(a, b) return a.rank < b.rank end }
for id = 1, 60 do ranked[id] = setmetatable({ id = id, rank = id * 7 % 5 }, by_rank) end
table.sort(ranked)
for index, item in ipairs(ranked) do ranked[index] = item.id end
print(table.concat(ranked, " "))
