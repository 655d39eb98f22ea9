-- A sandbox that takes the metatable of strings away for a moment, again and again.
local function initial(word) return word:sub(1, 1) end

local count, metatable = 0, getmetatable("")
for _ = 1, 30 do
  for _ = 1, 5000 do count = count + #initial("truffle") end
  debug.setmetatable("", nil)
  assert(not pcall(initial, "truffle"))
  debug.setmetatable("", metatable)
end
print(count)
