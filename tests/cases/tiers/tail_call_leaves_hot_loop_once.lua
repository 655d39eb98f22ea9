-- A library call that ends a function from inside a hot loop must run once.
local function f(t, n)
  local i = 0
  while true do
    i = i + 1
    if i >= n then return table.insert(t, i) end
  end
end
local function g(t, n)
  for i = 1, n do if i == n then return table.remove(t) end end
end
local t = {}
f(t, 1) f(t, 2) f(t, 300000)
print(#t)
t = {1,2,3,4,5,6}
print(g(t, 1), g(t, 300000), #t)
