-- Stores under computed keys, where the key has a value, has lost it or never had one.
local log = 0
local watched = { __newindex = function(t, key, value) log = log + 1 rawset(t, key, value) end, __index = function() return 0 end }
local keys = { {}, print, true, false, "name", ("long"):rep(20), 1, 2, 1000, -1, 0, 2.0, 1000.0, 0.5 }

for _, t in ipairs({ {}, setmetatable({}, watched) }) do
  local total = 0
  for round = 1, 6000 do
    local key = keys[round % #keys + 1]
    t[key] = round % 5 ~= 0 and round or nil
    total = (total * 31 + (t[keys[round * 3 % #keys + 1]] or 1)) % 1000003
  end
  print(total, log)
end

-- A stack that is popped down to a hole, and through it.
for _, stack in ipairs({ {}, { 1, 2, 3 }, setmetatable({}, watched) }) do
  local total = 0
  for round = 1, 600 do
    for index = 1, 9 do stack[index] = index end
    for index = 9, 6, -1 do
      stack[index] = nil
      total = total + #stack
    end
    stack[4] = nil
    stack[5] = nil
    total = total + #stack + round
    for index = 3, 1, -1 do stack[index] = nil end
    total = total + #stack
  end
  print(total, next(stack), log)
end
