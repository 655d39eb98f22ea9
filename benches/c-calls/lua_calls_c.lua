-- A C function of two integers.
local add = require("boundary").add
local total = 0
for round = 1, 20000000 do total = add(total, round) end
print(total)
