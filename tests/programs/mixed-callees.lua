-- One call reaches both a Lua function and a built-in one.
local function add(x) return x + 1 end
local function mixed(f, x) return 1 + f(x) end

local total = 0
for i = 1, 3000 do total = total + mixed(i % 2 == 0 and add or math.tointeger, i) end
print(total)
