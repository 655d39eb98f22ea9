-- The arguments move up to make room for the object, also when the callee then turns out to be a new one.
local function callable(name)
  return setmetatable({}, { __call = load("local _, first = ... return '" .. name .. "', select('#', ...), first, (select(-1, ...))") })
end
local function forward(object, ...) return table.pack(object(...)) end
local function with_lead(object, ...) return table.pack(object("lead", ...)) end
local function as_tail(object, ...) return object(...) end

local list = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20 }
for _, name in ipairs({ "a", "b", "c", "d", "e", "f" }) do
  local object, sum = callable(name), 0
  for i = 0, 6000 do
    local count = (i + 3) % 20 + 1
    local plain, led = forward(object, table.unpack(list, 1, count)), with_lead(object, table.unpack(list, 1, count))
    local _, received, first, last = as_tail(object, table.unpack(list, 1, count))
    assert(plain[1] == name and plain[3] == 1 and led[3] == "lead" and first == 1)
    sum = sum + plain[2] + plain[4] + led[2] + led[4] + received + last
  end
  print(name, sum, forward(object)[2], with_lead(object)[4])
end
print(forward(setmetatable({}, { __call = rawequal }), 1)[1], forward(setmetatable({}, { __call = callable("chained") }), 1)[2])
print(pcall(forward, {}, 1, 2))
