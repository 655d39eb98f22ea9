-- A million iterations, with collections far more often than polls.
local kept
for i = 1, 1000000 do kept = { i, i, i, i, i, i, i, i, i, i, i, i, i, i, i, i } end
print(kept[1])
