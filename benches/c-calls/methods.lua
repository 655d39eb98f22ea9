-- Userdata that C makes, and their methods.
local new_counter = require("boundary").new_counter
local total = 0
for _ = 1, 1500000 do
  local counter = new_counter()
  for _ = 1, 4 do total = total + counter:step() end
end
print(total)
