-- A hot pcall or xpcall must catch, pass all results, run its handler and close variables, inlined or not.
local closed = 0
local guard = setmetatable({}, { __close = function() closed = closed + 1 end })
local function risky(i, ...)
  local resource <close> = i % 1000 == 0 and guard or nil
  if i % 5000 == 0 then error("at " .. i) end
  if i == 19999 then return #i end
  return i, ...
end
local function tail(...) return pcall(risky, ...) end
local function nested(i) return select("#", pcall(tail, i, nil, 3)) end
local function handled(i) return xpcall(risky, function(e) return e:match("%d+: (.*)") end, i, 2) end
local sum, messages = 0, {}
for i = 1, 20000 do
  local ok, first, second = handled(i)
  if ok then sum = sum + first + second + nested(i) else messages[#messages + 1] = first end
end
print(sum, closed, table.concat(messages, "; "))

-- A callee that yields, one that is not a function, and a level that counts the protected frame.
local callable = setmetatable({}, { __call = function(_, x) return x end })
local function attempt(f, x) return (select(2, pcall(f, x))) end
local function double(x) return x * 2 end
local co = coroutine.wrap(function()
  for i = 1, 20000 do sum = sum + attempt(i == 19000 and coroutine.yield or i == 19001 and callable or double, i) end
  return sum
end)
print(co(), co(5))
local function blame(level) if level then error("x", level) end end
for _ = 1, 20000 do attempt(blame) end
print(attempt(blame, 1), attempt(blame, 2), attempt(blame, 3))

-- Errors are caught under deep compiled recursion, and the limit on nesting recovers.
local function descend(n) if n == 0 then error("bottom", 0) end return (select(2, pcall(descend, n - 1))) end
for _ = 1, 300 do sum = #descend(60) end
print(sum, (pcall(descend, -1)), descend(150))

-- A tail call beneath an inlined pcall is still one.
local function asks(i) return i == 20000 and debug.getinfo(1, "t").istailcall end
local askers = { asks, function(i) return asks(i) end, load("return false"), load("return false"), load("return false") }
local function passes_on(i) return askers[i == 20000 and 1 or i % 5 + 1](i) end
local function protected(i) return (select(2, pcall(passes_on, i))) end
for i = 1, 19999 do protected(i) end
print(protected(20000))
