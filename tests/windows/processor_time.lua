-- os.clock counts work, and not waiting. In this Trufa follows the manual, where Lua for Windows counts both.
local start = os.clock()
while os.clock() - start < 0.1 do end

local program = 0
while arg[program - 1] do program = program - 1 end
start = os.clock()
assert(os.execute(('""%s" -e "repeat until os.clock() > 1""'):format(arg[program])))
print(os.clock() - start < 0.5)
