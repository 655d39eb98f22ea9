-- Declarations of globals, and attributes before a list of names.
local function try(source)
  local chunk, problem = load(source, "=test")
  if chunk then print(pcall(chunk)) else print(problem) end
end

try "global none; return X"
try "global print; local function f()\nreturn missing\nend"
try "global <const> *; X = 1"
try "global <const> *; local t = {} t.X = 1; _ENV.X = 2; return X"
try "global X <const>; function X() end"
try "global <close> a"
try "global _ENV, a; a = 1"
try "global A1, A2 <const>, A3 = 1, 2; return A1, A2, A3"
try "global A1 = 5"
try "local _ENV = {B = false}; global B = 1"
try "global function twice(n) return n == 0 and 0 or 2 + twice(n - 1) end return twice(4)"
try "global function twice() end"
try "local x = 1 do global x; x = 2 end return x, _ENV.x"
try "do global none end; return type(print)"
try "goto on; global *; ::on:: print(1)"
try "global = 1; local t = {global = global}; global, t.global = 2, 3; return global, t.global"
try "local <const> a, b = 1, 2; b = 3"
try "local <close> a, b"
try "for i = 1, 2 do i = 3 end"
try "for k, v in pairs{1} do v = 3 end return 'the other variables can be assigned'"
try "for k, v in pairs{1} do k = 3 end"
try "break"

-- A dump has lost the declarations around its function.
global *
local function uses_both() global own; own = 7; return own, type(print) end
print(load(string.dump(uses_both), "dump", "b", _ENV)())

for round = 1, 300 do
  local ok, problem = pcall(function() global DEFINED = round end)
  if not ok then print(round, problem) end
  if round ~= 250 then _ENV.DEFINED = nil end
end
