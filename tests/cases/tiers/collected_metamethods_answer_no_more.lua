-- What caches and compiled code concluded from a weak metatable's field ends with that field.
local function heat(f)
  local last
  for _ = 1, 200 do last = select(2, pcall(f)) end
  return last
end
local function try(event, make, use, weaken_late)
  local mode = weaken_late and {} or { __mode = "v" }
  local meta, handler = setmetatable({}, mode), make()
  if event == "__index" then meta.__index = handler else meta.__newindex = handler end
  local object = setmetatable({}, meta)
  local function run() return use(object) end
  local before = heat(run)
  mode.__mode, handler = "v", nil
  collectgarbage()
  collectgarbage()
  print(event, before, heat(run), rawget(meta, event))
end
for _, late in ipairs { false, true } do
  try("__index", function() return { x = 1 } end, function(o) return o.x end, late)
  try("__index", function() return setmetatable({}, { __index = { x = 2 } }) end, function(o) return o.x end, late)
  try("__index", function() return { m = type } end, function(o) return o.m and o:m() end, late)
  try("__index", function() local n = 3 return function() return n end end, function(o) return o.x end, late)
  try("__newindex", function() return {} end, function(o) o.y = 4 return rawget(o, "y") end, late)
end
