-- Goes as deep as it can in each way that takes the host's stack. Its host gives it `visit`, which calls its argument.
-- It returns how many functions could be nested in a source text.

local function overflows(f, ...)
  local ok, message = pcall(f, ...)
  assert(not ok and tostring(message):find("stack overflow"), tostring(message))
end

local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
for _ = 1, 5 do assert(depth(50000) == 50000) end

local function endless() return 1 + endless() end
overflows(endless)

-- Each call passes from compiled code to the interpreter or a library function, and back.
local ring = setmetatable({}, { __index = function(self, n) return self[n + 1] + 1 end })
local function substitute() return (("a"):gsub(".", substitute)) end
local function order() table.sort({ 1, 2 }, order) end
local function resume() return 1 + coroutine.wrap(resume)() end
local function call_back() return depth(20) + visit(call_back) end
for _ = 1, 3 do
  overflows(function() return ring[1] end)
  overflows(substitute)
  overflows(order)
  overflows(resume)
  assert(not pcall(call_back))
end

local SHAPES = {
  { "", "return function() ", "", " end" },
  { "", "local function f() ", "", " end" },
  { "", "if a then ", "", " end" },
  { "", "for _ = 1, 2 do ", "", " end" },
  { "return ", "{x=", "a", "} < 1 and a or a" },
  { "return ", "f(", "a", ")" },
  { "return ", "a[", "a", "] .. a == a and a or a" },
  { "return ", "(a and (a or ", "a", "))" },
  { "if ", "(a and (a or ", "a", "))", " then end" },
}

local function loads(shape, levels)
  local start, open, middle, close, finish = table.unpack(shape)
  local chunk, message = load("local a, f; " .. start .. open:rep(levels) .. middle .. close:rep(levels) .. (finish or ""))
  assert(chunk or message:find("C stack overflow") or message:find("too many"), message)
  return chunk ~= nil
end

local function load_all()
  for _, shape in ipairs(SHAPES) do
    for _, levels in ipairs({ 10, 45, 95, 195 }) do loads(shape, levels) end
  end
  collectgarbage()
  return 0
end

-- A function whose inlined calls and loops make the compiler recurse.
local function heat()
  local source = "local n = 0 " .. ("for _ = 1, 1 do "):rep(30) .. "n = n + 1 " .. ("end "):rep(30) .. "return n"
  local f = load(source)
  for _ = 1, f and 6000 or 0 do assert(f() == 1) end
  return 0
end

-- The same again where compiled code has used up all that it may.
local function beneath(n, action) return n == 0 and action() or 1 + beneath(n - 1, action) end
for _ = 1, 20 do beneath(1000, os.time) end
for _, action in ipairs({ load_all, heat }) do
  action()
  assert(beneath(30000, action) == 30000)
end

local nested = 0
while loads(SHAPES[1], nested + 1) do nested = nested + 1 end
return nested
