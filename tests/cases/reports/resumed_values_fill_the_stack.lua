-- A resume's results may end exactly where the stack does. Calling an object or `pcall` with them needs one more slot.
local function count(...) return select("#", ...) end
local object = setmetatable({}, { __call = function(_, ...) return count(...) end })

local TEMPLATE = [[
  local object, count, values, depth = ...
  local co = coroutine.create(function()
    while true do coroutine.yield(table.unpack({}, 1, values)) end
  end)
  local function innermost()
    %s
    local total = 0
    for _ = 1, 4 do total = total + %s end
    return total
  end
  local function descend(levels)
    if levels == 0 then return (innermost()) end
    return (descend(levels - 1))
  end
  return (descend(depth))]]

for _, call in ipairs({ "object(coroutine.resume(co))", "select(2, pcall(count, coroutine.resume(co)))" }) do
  local total = 0
  for padding = 0, 3 do
    local source = TEMPLATE:format(("local _ "):rep(padding), call)
    for values = 7, 11 do
      for depth = 0, 12 do
        total = total + coroutine.wrap(load(source))(object, count, values, depth)
      end
    end
  end
  print(call, total)
end
