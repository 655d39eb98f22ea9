-- Calls, errors, coroutines, jumps and arithmetic.
local patterns = {}

function patterns.deep_recursion(scale)
  local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
  local sum = 0
  for _ = 1, 10 * scale do sum = sum + depth(150000) end
  return sum
end

function patterns.closures(scale)
  local sum = 0
  for i = 1, 400000 * scale do
    local count = i
    local counter = { function() count = count + 1; return count end }
    sum = sum + counter[1]()
  end
  return sum
end

function patterns.varargs(scale)
  local function total(first, ...) return first and first + total(...) or 0 end
  local sum = 0
  for i = 1, 100000 * scale do sum = sum + total(i, 2, 3, 4, 5, 6, 7, 8, 9, 10) end
  return sum
end

function patterns.errors(scale)
  local function fail(i) error(i % 2 == 0 and "failed" or { code = i }) end
  local count = 0
  for i = 1, 200000 * scale do
    if not pcall(fail, i) then count = count + 1 end
  end
  return count
end

function patterns.runtime_errors(scale)
  local function fail(object) return object.missing.field end
  local length = 0
  for _ = 1, 100000 * scale do length = length + #select(2, pcall(fail, {})) end
  return length
end

function patterns.tracebacks(scale)
  local count = 0
  for _ = 1, 5000 * scale do
    if not xpcall(error, debug.traceback, "failed") then count = count + 1 end
  end
  return count
end

function patterns.getinfo(scale)
  local function line() return debug.getinfo(2, "Sl").currentline end
  local sum = 0
  for _ = 1, 80000 * scale do sum = sum + line() end
  return sum
end

function patterns.close_variables(scale)
  local closed = 0
  local resource = setmetatable({}, { __close = function() closed = closed + 1 end })
  for _ = 1, 1000000 * scale do local _ <close> = resource end
  return closed
end

function patterns.generator(scale)
  local function emit(value) coroutine.yield(value) end
  local sum = 0
  for value in coroutine.wrap(function() for i = 1, 500000 * scale do emit(i) end end) do sum = sum + value end
  return sum
end

function patterns.short_coroutines(scale)
  local sum = 0
  for i = 1, 70000 * scale do
    local step = coroutine.wrap(function(x) return x + coroutine.yield(x) end)
    sum = sum + step(i) + step(1)
  end
  return sum
end

function patterns.waiting_coroutines(scale)
  local tasks, sum = {}, 0
  for i = 1, 20000 * scale do tasks[i] = coroutine.wrap(function() while true do coroutine.yield(i) end end) end
  for _ = 1, 5 do for _, task in ipairs(tasks) do sum = sum + task() end end
  return sum
end

function patterns.goto_state_machine(scale)
  local state = "::s%d:: c = c + 1 if c > steps then return x end x = (x * 31 + %d) %% 1000003 "
    .. "if x %% 2 == 0 then goto s%d else goto s%d end"
  local parts = { "local x, c, steps = 1, 0, ..." }
  for i = 1, 300 do parts[i + 1] = state:format(i, i, i * 7 % 300 + 1, (i * 13 + 5) % 300 + 1) end
  return load(table.concat(parts, "\n"))(2000000 * scale)
end

function patterns.count_hook(scale)
  local checks, sum = 0, 0
  debug.sethook(function() checks = checks + 1 end, "", 100000)
  for i = 1, 3000000 * scale do sum = sum + i % 7 end
  debug.sethook()
  return sum, checks > 0
end

function patterns.count_hook_for_each_call(scale)
  local function script() local sum = 0 for i = 1, 300 do sum = sum + i end return sum end
  local function stop() error("over its budget") end
  local total = 0
  for _ = 1, 10000 * scale do
    debug.sethook(stop, "", 100000)
    total = total + select(2, pcall(script))
    debug.sethook()
  end
  return total
end

function patterns.float_modulo(scale)
  local sum, base = 0, 2 ^ 31 + 12345
  for i = 1, 1500000 * scale do sum = sum + (base + i) % 256 end
  return sum
end

function patterns.math_functions(scale)
  local sum = 0
  for i = 1, 300000 * scale do sum = sum + math.floor(math.sin(i) * 10 + math.log(i) + i ^ 0.3) + math.fmod(i, 7) end
  return sum
end

function patterns.dates(scale)
  local length = 0
  for i = 1, 30000 * scale do length = length + #os.date("!%Y-%m-%d %H:%M", i * 1000) + os.date("!*t", i * 1000).day end
  return length
end

function patterns.lines_of_a_file(scale)
  local file <close> = assert(io.tmpfile())
  for i = 1, 150000 * scale do file:write("line ", i, "\n") end
  file:seek("set")
  local length = 0
  for line in file:lines() do length = length + #line end
  return length
end

return patterns
