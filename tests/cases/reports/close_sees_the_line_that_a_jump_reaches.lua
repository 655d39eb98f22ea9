-- A variable that `goto` or `break` leaves is closed where the jump arrives, under the coroutine's own hook.
local function closer()
  return setmetatable({}, { __close = function() print(debug.getinfo(2, "l").currentline) end })
end
do
  local a <close> = closer()
  goto out
end
::out::
while true do
  local a <close> = closer()
  break
end
for _ = 1, 2 do
  local a <close> = closer()
  local b <close> = closer()
  if a then break end
end
for _ in pairs { 1 } do
  local a <close> = closer()
  break
end
repeat
  local a <close> = closer()
  break
until a
local turns = 0
::again::
turns = turns + 1
do
  local a <close> = closer()
  if turns < 2 then goto again end
end

local job = coroutine.create(function()
  local a <close> = setmetatable({}, { __close = function() end })
  coroutine.yield()
end)
coroutine.resume(job)
debug.sethook(job, function(event) print(event, debug.getinfo(2, "S").linedefined) end, "cr")
print(coroutine.close(job))
