-- A library function that takes many polls goes on although a hook has come due meanwhile.
local calls = 0
debug.sethook(function() calls = calls + 1 end, "", 1000)
for _ = 1, 50000 do end

local proxy = setmetatable({}, { __index = function(_, index) return index end })
local list = table.move(proxy, 1, 200000, 1, {})
local sparse = table.move({}, 1, 2000000, 2)
table.sort(list, function(a, b) return a > b end)
local text = table.concat(list, " "):gsub("%d+", "x")
debug.sethook()
print(list[1], #sparse, #text, calls > 100)
