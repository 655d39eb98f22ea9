local function scale(value, factor)
  return value * factor
end

local function sum(factor)
  local result = 0
  for i = 1, 200 do
    result = result + scale(i, factor) // 1
  end
  return result
end

local function report(factor)
  local result
  for _ = 1, 20000 do result = sum(factor) end
  print(factor, result)
end

report(3)    -- integers only
report(0.5)  -- the first float
