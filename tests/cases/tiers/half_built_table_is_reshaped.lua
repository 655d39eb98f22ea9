-- debug.getlocal can reach a table whose constructor is still running.
local function meddle(act)
  for index = 1, act and 10 or 0 do
    local name, value = debug.getlocal(2, index)
    if name == "(temporary)" and type(value) == "table" then act(value) end
  end
  return 2
end
local function build(act) return { first = 1, second = meddle(act), inner = { deep = 4 }, last = 3 } end
local function total(built) return built.first + built.second + built.last + built.inner.deep end

local sum = 0
for _ = 1, 3000 do sum = sum + total(build()) end
print(sum, total(build(function(half) for key = 1, 100 do half["key" .. key] = key end end)))

local function last_of(half) return half.method and half.last end
local built = build(function(half)
  half.method = print
  for _ = 1, 3000 do assert(last_of(half) == nil) end
end)
print(last_of(built), total(built), total(build()))
