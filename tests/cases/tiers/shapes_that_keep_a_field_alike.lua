-- Compiled code has one case for all shapes that a field node treats alike. Each of them must still get its own answer.
local Left, Right = { side = "left" }, { side = "right" }
Left.__index, Right.__index = Left, Right

local function make()
  return {
    { x = 1, a = 0 },
    { a = 0, x = 20 },
    { x = 300, b = 0 },
    setmetatable({ x = 4000, c = 0 }, Left),
    setmetatable({ x = 50000, d = 0 }, Left),
    setmetatable({ x = 600000, c = 0 }, Right),
  }
end

local function read(record) return record.x end
local function write(record, value) record.x = value end
local function side(record) return record.side end
local function add(record) record.extra = record.x end

local function show(label, records, get)
  local values = {}
  for index, record in ipairs(records) do values[index] = tostring(get(record)) end
  print(label, table.concat(values, " "))
end

local records = make()
for _ = 1, 3000 do
  for _, record in ipairs(records) do
    write(record, read(record) + 1)
    side(record)
  end
  for _, record in ipairs(make()) do add(record) end
end
show("counted", records, read)
show("sides", records, side)

local fresh = make()
for _, record in ipairs(fresh) do add(record) end
show("added", fresh, function(record) return ("%d/%s%s"):format(record.extra, record.a, record.b) end)

Left.x = "inherited"
write(records[3], nil)
write(records[5], nil)
show("removed", records, read)

Left.side = "changed"
setmetatable(records[4], Right)
show("sides", records, side)
show("strangers", { { e = 0, f = 0, x = "third" }, { e = 0 } }, read)
