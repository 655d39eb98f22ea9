-- Each caller of `add` passes one type, and the two together pollute it.
local function add(a, b) return a + b end
local function twice(x) return x * 2 end

local function integers(i) return 1 + add(i, twice(i)) end
local function floats(x) return 1.0 + add(x, 0.5) end

local whole, real = 0, 0.0
for i = 1, 3000 do
  whole = whole + integers(i)
  real = real + floats(i + 0.0)
end
print(whole, real)
