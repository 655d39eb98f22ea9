-- The read reaches one handler through several cache entries, and the handler calls back.
local function depth(n)
  if n == 0 then return 0 end
  local object = setmetatable({}, { __index = function() return depth(n - 1) + 1 end })
  return object.missing
end
for _ = 1, 3000 do depth(20) end
print(depth(100))
