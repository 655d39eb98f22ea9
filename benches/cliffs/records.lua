-- Tables under names, and metatables.
local patterns = {}

local function optional_fields(count, kept_count)
  local source = { "local t, r = {}, ..." }
  for i = 1, 30 do source[#source + 1] = ("if r >> %d & 1 == 1 then t.f%d = %d end"):format(i + 20, i, i) end
  local make = load(table.concat(source, "\n") .. " return t")
  local kept, x, sum = {}, 1, 0
  for i = 1, count do
    x = x * 6364136223846793005 + 1442695040888963407
    local record = make(x)
    kept[i % kept_count + 1] = record
    sum = sum + (record.f7 or 0)
  end
  return sum
end

function patterns.optional_fields(scale) return optional_fields(30000 * scale, 30000 * scale) end
function patterns.optional_fields_dropped(scale) return optional_fields(40000 * scale, 10) end

function patterns.first_tables_grow_large(scale)
  local source = { "local t = ..." }
  for i = 1, 30 do source[#source + 1] = ("t.f%d = %d"):format(i, i) end
  local fill = load(table.concat(source, "\n"))
  local kept = {}
  for i = 1, 400000 * scale do
    kept[i] = {}
    if i <= 20 then fill(kept[i]) end
  end
  return #kept
end

function patterns.copied_by_pairs(scale)
  local original, sum = { id = 1, name = "a", x = 2, y = 3, width = 4, height = 5 }, 0
  for _ = 1, 80000 * scale do
    local copy = {}
    for key, value in pairs(original) do copy[key] = value end
    sum = sum + copy.height
  end
  return sum
end

function patterns.word_counts(scale)
  local counts, distinct = {}, 0
  for i = 1, 250000 * scale do
    local word = "w" .. i * 7919 % (20000 * scale)
    counts[word] = (counts[word] or 0) + 1
  end
  for _ in pairs(counts) do distinct = distinct + 1 end
  return distinct
end

function patterns.cache_evicts(scale)
  local cache, order = {}, {}
  for i = 1, 50000 * scale do
    local slot, key = i % 500 + 1, "k" .. i
    if order[slot] then cache[order[slot]] = nil end
    order[slot], cache[key] = key, i
  end
  return cache[order[1]]
end

function patterns.field_comes_and_goes(scale)
  local object, count = { id = 1 }, 0
  for i = 1, 3000000 * scale do
    object.pending = i % 2 == 0 and i or nil
    if object.pending then count = count + 1 end
  end
  return count
end

function patterns.many_classes(scale)
  local objects, sum = {}, 0
  for i = 1, 50 do
    local class = { get = function(self) return self.value + i end }
    objects[i] = setmetatable({ value = i }, { __index = class })
  end
  for i = 1, 1000000 * scale do sum = sum + objects[i % 50 + 1]:get() end
  return sum
end

function patterns.deep_inheritance(scale)
  local object, sum = { get = function() return 1 end }, 0
  for _ = 1, 30 do object = setmetatable({}, { __index = object }) end
  for _ = 1, 200000 * scale do sum = sum + object.get() end
  return sum
end

function patterns.class_for_each_object(scale)
  local sum = 0
  for i = 1, 150000 * scale do
    local class = { get = function() return i end }
    class.__index = class
    sum = sum + setmetatable({}, class).get()
  end
  return sum
end

function patterns.proxy(scale)
  local store, sum = {}, 0
  local proxy = setmetatable({}, {
    __index = function(_, key) return store[key] end,
    __newindex = function(_, key, value) store[key] = value end,
  })
  for i = 1, 700000 * scale do proxy[i % 100] = i; sum = sum + proxy[i % 100] end
  return sum
end

function patterns.operators(scale)
  local Vector = {}
  function Vector.__add(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
  function Vector.__eq(a, b) return a.x == b.x end
  function Vector.__lt(a, b) return a.x < b.x end
  local sum, one, count = setmetatable({ x = 0 }, Vector), setmetatable({ x = 1 }, Vector), 0
  for _ = 1, 250000 * scale do
    sum = sum + one
    if one < sum and sum ~= one then count = count + 1 end
  end
  return count
end

function patterns.call_concat_and_length(scale)
  local object, sum = {}, 0
  setmetatable(object, {
    __call = function(_, x) return x end,
    __concat = function() return 1 end,
    __len = function() return 2 end,
  })
  for i = 1, 600000 * scale do sum = sum + object(i) + (object .. "x") + #object end
  return sum
end

function patterns.computed_globals(scale)
  local sum = 0
  for i = 1, 200000 * scale do
    local name = "global" .. i % 5000
    _G[name] = i
    sum = sum + _G[name] + math.abs(-1)
  end
  return sum
end

return patterns
