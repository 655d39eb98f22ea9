-- Long arrays of one type are stored without tags, and must behave as any others.
local LENGTH = 3000
local makers = {
  { "integers", function(i) return i * 7 - 5000 end },
  { "floats", function(i) return i / 4 end },
  { "booleans", function(i) return i % 3 == 0 end },
}

local function filled(make, list)
  list = list or {}
  for i = 1, LENGTH do list[i] = make(i) end
  return list
end

local function digest(list)
  local sum, count = 0, 0
  for key, value in pairs(list) do
    local text = tostring(key) .. "=" .. tostring(value)
    for i = 1, #text do sum = sum + text:byte(i) * i end
    count = count + 1
  end
  local in_order = 0
  for i in ipairs(list) do in_order = i end
  return count, in_order, sum
end

local changes = {
  { "unchanged", function() end },
  { "overwritten", function(list, make) for i = 1, LENGTH, 2 do list[i] = make(i + 1) end end },
  { "a string", function(list) list[17] = "text" end },
  { "another number", function(list) list[17], list[18] = 1, 2.5 end },
  { "appended text", function(list) list[#list + 1] = "end" end },
  { "a hole", function(list) list[100] = nil end },
  { "a gap", function(list, make) list[LENGTH + 5] = make(1) end },
  { "far", function(list, make) list[1 << 40] = make(1) end },
  { "other keys", function(list, make) list[0], list[-1], list.name, list[0.5] = make(1), 2, 3, 4 end },
  { "a float key", function(list, make) list[2.0] = make(3) end },
  { "popped", function(list) for _ = 1, LENGTH - 2 do list[#list] = nil end end },
  { "emptied and refilled", function(list, make)
    for i = LENGTH, 1, -1 do list[i] = nil end
    list[1] = nil
    filled(make, list)
  end },
  { "cleared in a traversal", function(list)
    list.name = true
    for key in pairs(list) do list[key] = nil end
  end },
  { "retyped in a traversal", function(list)
    list.name = true
    for key in next, list do list[key] = tostring(key) end
  end },
  { "inserted and removed", function(list, make)
    table.insert(list, make(2))
    table.insert(list, 1, make(3))
    table.remove(list, 5)
    table.remove(list)
  end },
  { "moved", function(list) table.move(list, 1, 2000, 1500) end },
  { "sorted", function(list) if type(list[1]) == "number" then table.sort(list, function(a, b) return a > b end) end end },
  { "behind a metatable", function(list, make)
    setmetatable(list, { __newindex = function(t, key) rawset(t, key, "handled") end })
    list[LENGTH + 1], list[1] = make(1), make(2)
  end },
  { "as a class", function(list)
    for i = 1, 3 do list["method" .. i] = i end
    local object = setmetatable({}, { __index = list })
    for _ = 1, 50 do assert(object.method2 == 2 and object[9] == list[9]) end
  end },
  { "weak", function(list)
    setmetatable(list, { __mode = "kv" })
    collectgarbage()
  end },
}

for _, maker in ipairs(makers) do
  for _, change in ipairs(changes) do
    local list = filled(maker[2])
    change[2](list, maker[2])
    print(maker[1], change[1], list[1], list[LENGTH], list[LENGTH + 1], list[0], digest(list))
  end
  print(#filled(maker[2]), #filled(maker[2], { [LENGTH + 1] = 1 }), select("#", table.unpack(filled(maker[2]), 1, 200)))
end

local listed = { [1] = 1, [2] = 2, [3] = 3, [4] = 4, [5] = 5, [6] = 6, "first", "second" }
print(table.concat(listed, " "))
