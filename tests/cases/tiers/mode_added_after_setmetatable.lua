-- A table that never leaves compiled code still becomes weak when its metatable gains a __mode.
local function weaken(metatable)
  metatable.__mode = "v"
  collectgarbage()
end
local function survives(metatable, act)
  local holder = setmetatable({ item = {} }, metatable)
  act(metatable)
  return type(holder.item)
end

-- With this many callees, the call is not inlined.
local acts, seen = { weaken }, {}
for index = 2, 9 do acts[index] = load("return " .. index) end
for _ = 1, 3 do
  for round = 4999, 0, -1 do seen.last = survives({}, acts[math.min(round, round % 8 + 1) + 1]) end
  print(seen.last)
end
