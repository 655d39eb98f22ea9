-- A resume's values pass through a frame that has yielded in a tail call, to whatever called that.
local function wait(...) return coroutine.yield(...) end
local proxy = setmetatable({}, { __index = wait })
local list = { 1, 2, 3 }

local bodies = {
  function() local a, b = wait() return (a or 0) + (b or 0) end,
  function() return select("#", wait()) end,
  function() return select("#", pcall(wait)) end,
  function() return select("#", pcall(coroutine.yield)) end,
  function() return proxy.key or 7 end,
}
for index = 1, #bodies do
  local sum = 0
  local step = coroutine.wrap(function()
    while true do sum = sum + bodies[index]() end
  end)
  for i = 1, 25000 do step(table.unpack(list, 1, i % 4)) end
  print(index, sum)
end

local total = 0
for i = 1, 25000 do
  local co = coroutine.create(wait)
  coroutine.resume(co)
  total = total + select("#", coroutine.resume(co, table.unpack(list, 1, i % 4))) + #coroutine.status(co)
end
print(total)
