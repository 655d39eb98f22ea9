local function count(map)
  local keys, sum = 0, 0
  for _, value in pairs(map) do keys, sum = keys + 1, sum + value end
  return keys, sum
end

-- Queues keep their items while the hash part drops its removed entries, in either direction.
for _, start in ipairs { 0, -500, 1 << 42, math.maxinteger - 300 } do
  for _, step in ipairs { 1, -1, 1024 } do
    local queue, head, tail = { name = 1 }, start + step, start
    for i = 1, 70 do tail = tail + step; queue[tail] = i end
    for _ = 1, 600 do
      local job = queue[head]
      queue[head] = nil
      head, tail = head + step, tail + step
      queue[tail] = job + 1
    end
    print(start, step, queue[head], queue[tail], count(queue))
  end
end

local backwards = {}
for i = 1000, 1, -1 do backwards[i] = i end
print(#backwards, count(backwards))

-- Items outside the array move in either direction, holes included.
for _, first in ipairs { 0, -100, 5000, math.maxinteger - 210 } do
  local items = {}
  for i = 0, 199 do items[first + i] = i % 50 ~= 7 and i or nil end
  table.move(items, first, first + 199, first + 10)
  print(items[first + 16], items[first + 17], items[first + 209], count(items))
  table.move(items, first + 20, first + 209, first)
  print(items[first], items[first + 47], items[first + 189], count(items))
end

-- Records with optional fields become dictionaries once their shapes have multiplied.
local source = { "local t, bits = {}, ..." }
for i = 1, 12 do source[#source + 1] = ("if bits >> %d & 1 == 1 then t.f%d = %d end"):format(i - 1, i, 1 << i - 1) end
local make = load(table.concat(source, "\n") .. " return t")
local total = 0
for bits = 0, 4095 do
  local record = make(bits)
  assert(select(2, count(record)) == bits)
  total = total + (record.f12 or 0)
end
print(total)

-- A long string is the same key, and compares alike, whether or not it is the same object.
local text, twin, other = ("x"):rep(100), ("x"):rep(50) .. ("x"):rep(50), ("x"):rep(99) .. "y"
local cache = { [text] = 0 }
for _, key in ipairs { text, twin, other } do
  for _ = 1, 100 do cache[key] = (cache[key] or 0) + 1 end
  print(key == text, key < text, key <= text, text < key, cache[key])
end
