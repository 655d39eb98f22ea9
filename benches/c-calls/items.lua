-- Reading and writing a list.
local list = {}
for index = 1, 100 do list[index] = index end
print(require("boundary").items(20000000, list))
