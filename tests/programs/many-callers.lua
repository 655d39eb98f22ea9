-- Forty equal functions get hot, one after another. Each has its own callee of middling size.
local source = "local function callee(n) " .. ("n = (n * 3 + 1) % 1000 "):rep(12) .. "return n end "
  .. "local function caller(n) return callee(n) + 1 end return caller"
local sum = 0
for _ = 1, 40 do
  local caller = load(source, "=pair")()
  for i = 1, 2000 do sum = sum + caller(i) end
end
print(sum)
