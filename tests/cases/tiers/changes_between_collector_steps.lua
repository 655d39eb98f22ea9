-- Objects move about while a collection is under way, and none may be lost.
collectgarbage("incremental", 100) -- With no pause, every step works.
local SIZE = 5000
local list, map = {}, {}
for i = 1, SIZE do list[i], map["k" .. i] = { i }, { -i } end

local function churn(round)
  for step = 1, 40 do
    local i, j = (round * 131 + step * 17) % SIZE + 1, (round * 71 + step * 29) % SIZE + 1
    list[i], map["k" .. j] = map["k" .. j], list[i]
    list[j] = { list[j][1] }
  end
end

local cycles = 0
for round = 1, 600 do
  churn(round)
  if collectgarbage("step", 1) then cycles = cycles + 1 end
end
local sum, squares = 0, 0
for _, values in ipairs({ list, map }) do
  for _, box in pairs(values) do sum, squares = sum + box[1], squares + box[1] ^ 2 end
end
print(sum, squares)
repeat until collectgarbage("step", 4)

-- A table that stops being weak in the midst of a collection keeps what it still has.
local total = 0
for steps = 1, 40 do
  local cache = setmetatable({}, { __mode = "v" })
  for i = 1, 20 do cache[i] = { i } end
  for _ = 1, steps do collectgarbage("step", 1) end
  setmetatable(cache, nil)
  repeat until collectgarbage("step", 16)
  for i = 1, 200 do list[i] = { 0 } end
  for i, box in pairs(cache) do total = total + (box[1] - i) end
end
print(total)
