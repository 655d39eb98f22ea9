-- Alternates one kind of work with a plain loop, and prints the first's share of their time by the clock.
local kind, seconds, scale = arg[1], tonumber(arg[2] or 0.5), tonumber(arg[3] or 1)

local text = ("the quick brown fox "):rep(math.ceil(100 * scale))
local function patterns()
  return (text:gsub("%a+", string.upper))
end

local numbers = {}
for i = 1, math.ceil(1000 * scale) do numbers[i] = i * 7919 % 1009 end
local function sorting()
  local copy = table.move(numbers, 1, #numbers, 1, {})
  table.sort(copy, function(a, b) return a > b end)
  return copy
end

local kept = {}
local function allocation()
  for i = 1, 2000 * scale do kept[i % 500 + 1] = { i, { name = "n" .. i } } end
end

local shapes = {}
for i = 1, 12 do
  local class = { area = load("return function(self) return self.size + " .. i .. " end")() }
  shapes[i] = setmetatable({ ["extra" .. i] = i, size = i }, { __index = class })
end
local function megamorphic()
  local total = 0
  for i = 1, 5000 * scale do total = total + shapes[i % 12 + 1]:area() end
  return total
end

local function loops()
  local total = 0.0
  for i = 1, 20000 * scale do total = total + math.sqrt(i) / (i + 1) end
  return total
end

local function plain()
  local total = 0
  for i = 1, 50000 * scale do total = total + i % 7 end
  return total
end

local kinds = { patterns = patterns, sorting = sorting, allocation = allocation, megamorphic = megamorphic, loops = loops }
local subject, in_subject, in_plain = kinds[kind], 0, 0
while in_subject + in_plain < seconds do
  local start = os.clock()
  kept.result = subject()
  local middle = os.clock()
  kept.result = plain()
  in_subject, in_plain = in_subject + middle - start, in_plain + os.clock() - middle
end
print(100 * in_subject / (in_subject + in_plain))
