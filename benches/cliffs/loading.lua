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

function patterns.list_of_numbers(scale)
  local numbers = {}
  for i = 1, 300000 * scale do numbers[i] = i % 97 end
  return #load("return {" .. table.concat(numbers, ",") .. "}")()
end

function patterns.records_as_calls(scale)
  local parts, sum = {}, 0
  for i = 1, 15000 * scale do parts[i] = ("Entry { name = 'n%d', x = %d, list = { 1, 2, 3 } }"):format(i, i) end
  load(table.concat(parts, "\n"), "entries", "t", { Entry = function(entry) sum = sum + entry.x end })()
  return sum
end

function patterns.dumped_again(scale)
  local function filled(count, text) local t = {} for i = 1, count do t[i] = text .. i end return t end
  local dump
  for _ = 1, 100000 * scale do dump = string.dump(filled, true) end
  return #load(dump)(3, "x")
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
