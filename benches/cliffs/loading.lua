-- Loading source and dumps, and programs with much code.
local patterns = {}

function patterns.big_chunk(scale) return load(("x=x+1 "):rep(200000 * scale)) ~= nil end

function patterns.small_expressions(scale)
  local sum = 0
  for i = 1, 30000 * scale do sum = sum + load("return " .. i .. " * 2 + 1")() end
  return sum
end

function patterns.data_file(scale)
  local parts = {}
  for i = 1, 15000 * scale do parts[i] = ("{ id = %d, name = 'item%d', tags = { 1, 2 } },"):format(i, i) end
  return #load("return {" .. table.concat(parts, "\n") .. "}")()
end

function patterns.cached_dump(scale)
  local filter = "function M.f%d(a, b) local t = {} for i = 1, #a do "
    .. "if a[i] > b then t[#t + 1] = a[i] else b = b + %d end end return b, t end"
  local parts = { "local M = {}" }
  for i = 1, 100 do parts[#parts + 1] = filter:format(i, i) end
  local dump, sum = string.dump(assert(load(table.concat(parts, "\n") .. " return M")), true), 0
  for i = 1, 1000 * scale do sum = sum + load(dump, "module", "b", {})().f7({ 1 }, i) end
  return sum
end

function patterns.many_hot_functions(scale)
  local functions, sum = {}, 0
  for i = 1, 500 * scale do
    functions[i] = load(("local x = ... if x %% 3 == 0 then return x + %d end return x * 2"):format(i))
  end
  for round = 1, 2000 do for _, f in ipairs(functions) do sum = sum + f(round) end end
  return sum
end

return patterns
