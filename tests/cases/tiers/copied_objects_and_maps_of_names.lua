-- A computed key that the source also spells as a field makes shapes. The table must still behave as any map does.
local function copy(from)
  local to = {}
  for key, value in pairs(from) do to[key] = value end
  return to
end

local Point = { __tostring = function(point) return point.x .. "," .. point.y end, __index = { z = 7 } }
local sum, text = 0, nil
for i = 1, 300 do
  local point = setmetatable(copy({ x = i, y = 2 * i, __owner = {} }), copy(Point))
  if i % 50 == 0 then point["un" .. "spelled" .. i] = true end
  sum, text = sum + point.x + point.y + point.z, tostring(point)
  assert(point.__owner)
end
print(sum, text)

local names = { "x", "y", "z", "sort", "concat", "other" }
local seed, outcomes = 1, {}
for round = 1, 400 do
  local set, model = {}, {}
  for _ = 1, 12 do
    seed = (seed * 1103515245 + 12345) % 2147483648
    local index = seed // 65536 % #names + 1
    local value = seed % 3 > 0 and round or nil
    set[names[index]], model[index] = value, value
  end
  local count = 0
  for key in pairs(set) do
    count = count + 1
    set[key] = -set[key]
  end
  for index, name in ipairs(names) do assert(set[name] == (model[index] and -model[index])) end
  outcomes[count + 1] = (outcomes[count + 1] or 0) + 1
end
for count = 1, #names + 1 do print(count - 1, outcomes[count] or 0) end
