-- Runs the programs that follow it, and prints a digest of what each has recorded.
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

  function env.round(...)
    for index = 1, select("#", ...) do record((select(index, ...))) end
    -- Objects grow old, and then lose what a missing barrier has hidden.
    if env.I % 8 == 0 and collectgarbage("isrunning") and not _G.is_reference then collectgarbage("step") end
  end

  function env.inspect(...)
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

  io.stderr:write("program ", seed, "\n")
  record(select(2, pcall(assert(load(source, "=fuzz", "t", env)))))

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
    if is_verbose then print(index, text) end
    if kind == "integer" then
      digest = digest * 1000003 + value
    else
      for position = 1, #text do digest = digest * 257 + text:byte(position) end
    end
  end
  print(seed, digest)
end
