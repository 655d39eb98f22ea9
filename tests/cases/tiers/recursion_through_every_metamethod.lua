-- Unbounded recursion is an error whatever it passes through, also where each compiled call leaves at once.
local meta = {}
local a, b = setmetatable({}, meta), setmetatable({}, meta)
local recursions = {
  { "__concat", function(x, y) return (x .. y) end },
  { "__concat", function(x, y) return (x .. "-" .. y) end },
  { "__add", function(x, y) return (x + y) end },
  { "__le", function(x, y) return (x <= y) end },
  { "__index", function(x, y) return (x[y]) end },
  { "__newindex", function(x, y) x[y] = 1 end },
  { "__call", function(...) return (a(...)) end },
}
for _, recursion in ipairs(recursions) do
  local event, method = table.unpack(recursion)
  meta[event] = event == "__call" and function(_, x) return (method(x)) end or method
  local ok, message = pcall(method, a, b)
  print(event, ok, message:find("overflow") ~= nil)
  meta[event] = nil
end

-- Here a loop's code leaves from within an inlined call, whose frame must fit too.
local function join(x) return (x .. "x") end
function meta.__concat(x)
  for _ = 1, 2 do join(x) end
end
local ok, message = pcall(join, a)
print(ok, message:find("overflow") ~= nil)
