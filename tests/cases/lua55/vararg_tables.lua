-- Named further arguments, in both tiers: with no table, with one, and inlined.
local function sum(...all)
  local total = 0
  for i = 1, all.n do total = total + all[i] end
  return total
end
local function pick(key, ...all) return all[key] end
local function change(count, ...all) all.n, all[1] = count, "first" return ... end
local function keep(...all) return function() return all.n, all[all.n] end end

local list = {1, 2, 3, 4, 5, 6}
local total, picked, counted = 0, 0, 0
for i = 1, 20000 do
  total = total + sum(i, 1, 2) + sum(table.unpack(list, 1, i % 7))
  picked = picked + (pick(i % 5, 10, 20, 30) or 0) + pick("n", i, nil)
  counted = counted + select("#", change(i % 4, i, i)) + keep(i, i)()
end
print(total, picked, counted)
for _, key in ipairs {-1, 0, 1, 2.0, 2.5, 3, 4, "n", "x", "1", true, math.mininteger} do print(key, pick(key, "a", "b", nil)) end
print(change(3, "a", "b"))
print(pcall(change, 1.0))
print(pcall(change, -1))

local function locals(a, ...)
  for i = 1, 1 do
    for k in pairs {1} do
      local names = {}
      for index = 1, 9 do names[index] = debug.getlocal(1, index) end
      print(table.concat(names, ", "))
    end
  end
  return debug.getlocal(1, -1)
end
print(locals(1, 2))
print((function(...all) all.x = 1 return debug.getlocal(1, -1) end)(5))
