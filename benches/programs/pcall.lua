-- Protected calls that mostly succeed, with errors of both kinds thrown through a few frames.
local function validate(quantity)
  if quantity % 17 == 0 then error({ code = quantity % 5 }) end
  if quantity % 29 == 0 then error("out of stock", 0) end
  return quantity % 100
end

local function price(quantity) return validate(quantity) * 3 + 1 end
local function order(quantity) return price(quantity) + 5 end
local function describe(problem) return type(problem) == "table" and problem.code or #problem end

local total, failures = 0, 0
for i = 1, 2500000 do
  local ok, result = pcall(order, i)
  if not ok then failures, result = failures + 1, describe(result) end
  local _, handled = xpcall(price, describe, i + 1)
  total = total + result + handled
end
print(total, failures)
