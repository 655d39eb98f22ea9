-- `guarded` is small where it has run and large where it has not.
local function heavy(x)
  local a, b = x + 1, x + 2
  a, b = (a * 3 + b) % 101, (b * 5 + a) % 103
  a, b = (a * 7 + b) % 107, (b * 11 + a) % 109
  a, b = (a * 13 + b) % 113, (b * 17 + a) % 127
  a, b = (a * 19 + b) % 131, (b * 23 + a) % 137
  return a + b
end

local function guarded(x)
  if x < 0 then
    x = (x * 3 + 1) % 101 + (x * 5 + 2) % 103 + (x * 7 + 3) % 107 + (x * 11 + 4) % 109
    x = (x * 3 + 1) % 113 + (x * 5 + 2) % 127 + (x * 7 + 3) % 131 + (x * 11 + 4) % 137
  end
  return x
end

local function light(x) return x + 1 end

local function caller(x) return heavy(x) + guarded(x) + light(x) end

local total = 0
for i = 1, 3000 do total = total + caller(i) end
print(total)
