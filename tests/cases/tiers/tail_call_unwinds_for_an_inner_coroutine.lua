-- Compiled code makes a tail call, whose callee resumes a coroutine that needs every compiled frame written back.
local function inspect(n)
  if n % 500 == 0 then debug.sethook(function() end, "l") debug.sethook() end
  return n
end
local inner = coroutine.wrap(function(n) while true do n = coroutine.yield(inspect(n)) end end)

-- So many callees keep the calls from being inlined.
local resumers, passers = {}, {}
for i = 1, 8 do
  resumers[i] = load("local inner = ... return function(n) return inner(n) + 1 end")(inner)
  passers[i] = load("local resumers = ... return function(n) return resumers[n // 8 % 8 + 1](n) end")(resumers)
end

local function sum(depth, last)
  if depth > 0 then return (sum(depth - 1, last)) end
  local total = 0
  for n = 1, last do total = total + passers[n % 8 + 1](n) end
  return total
end
print(sum(20, 100000))
