-- Lua runs a test whose outcome is known unless it can simply fall through, and a line hook sees that.
local DEBUG <const> = false
local LEVEL <const> = 2
local function f(x)
  if x then x = 1 end
  if DEBUG then x = 2 end
  if x then x = 3 end
  if true then
    x = nil
  end
  if x then x = 4 end
  if LEVEL > 1 then
    x = nil
  end
  if x then x = 5 end
  if LEVEL == 3 then x = 6 end
  if x then x = 7 end
  while nil do x = 8 end
  if x
    or DEBUG
    or LEVEL
    or x then
    x = nil
  end
  repeat
    if x then x = 9 end
  until LEVEL
  repeat
    x = nil
  until true
  local y = x
    or 1 == 1
  function y()
    return 1
  end
  return y
end
local seen = {}
debug.sethook(function(_, line) seen[#seen + 1] = line end, "l") f() debug.sethook()
print(table.concat(seen, " "))
local active = {}
for line in pairs(debug.getinfo(f, "L").activelines) do active[#active + 1] = line end
table.sort(active)
print(table.concat(active, " "))
