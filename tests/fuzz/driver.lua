-- Runs the programs that follow it, and prints a digest of what each has recorded.

local function lines_that_end_blocks(source)
  local lines, number = {}, 0
  for line in source:gmatch("(.-)\n") do
    number = number + 1
    lines[number] = line:find("^end") or line:find("^else")
  end
  return lines
end

local function run(seed, source)
  local trace, length = {}, 0
  local env = {math = {}}
  for _, name in ipairs {"type", "select", "pcall", "xpcall", "error", "pairs", "ipairs", "rawget", "rawset", "rawequal",
    "setmetatable", "getmetatable", "collectgarbage", "string", "table", "coroutine", "debug"} do
    env[name] = _G[name]
  end
  for name, value in pairs(math) do env.math[name] = value end

  local function record(value)
    length = length + 1
    trace[length] = value
  end
  env.H = record

  local uses = {}
  function env.used(feature) uses[feature] = true end

  -- Gives `amount` once, from round `first` on. What it pays for has no fixed length, so no hook may watch.
  local has_patience = true
  function env.patience(first, amount)
    if env.I < first or not has_patience then return nil end
    has_patience = false
    debug.sethook()
    return amount
  end

  -- Records the program's next `count` events. Whether a line is reported twice in a row, or a block's
  -- `end` at all, depends on an engine's instructions.
  local ends_block
  function env.trace(mask, count)
    ends_block = ends_block or lines_that_end_blocks(source)
    local last_line
    debug.sethook(function(event, line)
      local info = debug.getinfo(2, "S")
      local caller = info.what == "C" and debug.getinfo(3, "S") or info
      if caller.source ~= "=fuzz" or line and (line == last_line or ends_block[line]) then return end
      uses.hooks = true
      last_line = line or last_line
      record(event .. " " .. (line or info.linedefined))
      count = count - 1
      if count == 0 then debug.sethook() end
    end, mask)
  end

  function env.round(...)
    for index = 1, select("#", ...) do record((select(index, ...))) end
    -- Objects grow old, and then lose what a missing barrier has hidden.
    if env.I % 8 == 0 and collectgarbage("isrunning") and not _G.is_reference then collectgarbage("step") end
  end

  local function inspect(...)
    for index = 1, select("#", ...) do
      local value = select(index, ...)
      if type(value) == "table" then
        record(rawget(value, "x")) record(rawget(value, "y")) record(rawget(value, 1))
      elseif type(value) == "function" then
        env.round(pcall(value, 1))
      else
        record(value)
      end
    end
  end

  -- In a coroutine it is not inlined, which would compile it again with every program.
  function env.inspect(...) coroutine.wrap(inspect)(...) end

  io.stderr:write("program ", seed, "\n")
  record(select(2, pcall(assert(load(source, "=fuzz", "t", env)))))
  debug.sethook()

  local digest = length
  for index = 1, length do
    local value = trace[index]
    local kind = math.type(value) or type(value)
    local text = kind == "integer" and value
      or kind == "float" and (value ~= value and "nan" or ("%a"):format(value))
      or (kind == "string" or kind == "boolean") and tostring(value)
      or kind
    -- Lua 5.4.4 blames an earlier line for these.
    if kind == "string" then text = text:match("attempt to divide by zero") or text:match("'n%%0'") or text end
    -- Which stack overflows, and where, is each engine's own matter.
    if kind == "string" and text:find("overflow", 1, true) then text, uses.overflow = "overflow", true end
    if is_verbose then print(index, text) end
    if kind == "integer" then
      digest = digest * 1000003 + value
    else
      for position = 1, #text do digest = digest * 257 + text:byte(position) end
    end
  end
  print(seed, digest)
  for feature in pairs(uses) do io.stderr:write("used ", feature, "\n") end
end
