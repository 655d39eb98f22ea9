-- A long main function loads the constants of each line at once. Values, borders and lines are as ever.
local PADDING = "local pad = 0 " .. ("pad = pad + 1 "):rep(1100) .. "\n"

local function show(value)
  if type(value) ~= "table" then return math.type(value) == "float" and ("%.1f"):format(value) or tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = tostring(key) .. "=" .. show(item) end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "#" .. #value .. "}"
end

local function run(text)
  local chunk = assert(load(PADDING .. text, "=data", "t", { id = function(...) return ... end }))
  local lines, active = {}, {}
  debug.sethook(function(_, line)
    if debug.getinfo(2, "S").source == "=data" then lines[#lines + 1] = line end
  end, "l")
  local hooked = chunk()
  debug.sethook()
  for line in pairs(debug.getinfo(chunk, "L").activelines) do active[#active + 1] = line end
  table.sort(active)
  local again = chunk()
  assert(again ~= hooked and show(again) == show(hooked))
  return show(again), table.concat(lines, " "), table.concat(active, " ")
end

print(run "return {\n{ id = 1, tags = { 'a', 2.5, true } },\n{ id = 2, tags = {} },\n{},\n{ id = nil }\n}")
print(run "return { 1, nil, 3, nil, { nil, 2 }, { 1, nil }, { x = 1, x = 2 }, { x = 1, 2 }, { __index = 1 } }")
print(run "return { [1] = 'keyed', 'listed', { { { { { { 'deep' } } } } } }, id(1, 2), id(3, 4) }")
print(run("return { [50] = 'early', " .. ("7, "):rep(60) .. "[51] = 'late', [50] = 'later' }"))

local state = 1
local function pick(count)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 65536 % count + 1
end

local function gap(breaks) return pick(breaks) == 1 and "\n" or " " end

local function value(depth, breaks)
  if depth == 0 or pick(2) == 1 then return ({ "1", "-2", "0.5", "'text'", "true", "false", "id(9)", "(3)" })[pick(8)] end
  local parts, is_record = {}, pick(2) == 1
  for i = 1, pick(8) == 1 and pick(60) or pick(4) - 1 do
    local key = is_record and "k" .. i .. " =" or ""
    parts[i] = gap(breaks) .. key .. gap(breaks) .. value(depth - 1, breaks) .. gap(breaks)
  end
  return "{" .. table.concat(parts, ",") .. gap(breaks) .. "}"
end

for _, breaks in ipairs { 3, 10, 40, 1000 } do
  local digest = 0
  for _ = 1, 8 do
    local rows = {}
    for i = 1, 6 do rows[i] = value(2, breaks) end
    local text = ("local t = id%s{\n%s\n}\nt.last = %s\nreturn t"):format(gap(2), table.concat(rows, ",\n"), value(3, breaks))
    for byte in table.concat({ run(text) }, ";"):gmatch(".") do digest = (digest * 31 + byte:byte()) % 1000000007 end
  end
  print(breaks, digest)
end
