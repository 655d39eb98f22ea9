-- A long main function is compiled in batches of statements, which must not show.
local function run(label, source)
  local chunk, message = load(source, "=long")
  if chunk then print(label, pcall(chunk)) else print(label, message) end
end
local filler = ("n = n + 1\n"):rep(40000)

run("global", "n = 0\n" .. filler .. "return n")
run("local", "local n = 0\n" .. filler .. "return n")
run("captured early", "local n = 0 local function get() return n end\n" .. filler .. "return get()")
run("captured late", "local n = 0\n" .. filler .. "local function add() n = n + 1 end add() return n")
run("captured between", "local n = 0\n" .. filler .. "get = function() return n end\n" .. filler .. "return get()")
run("captured deep", "local n = 0\n" .. filler .. "return (function() return function() return n end end)()()")
run("constant", "local k <const> = 7 n = 0\n" .. filler .. "return (function() return n + k end)()")
run("forward", "n = 0 goto over\n" .. filler .. "::over::\n" .. filler .. "return n")
run("backward", "local n = 0 ::again::\n" .. filler .. "if n < 100000 then goto again end return n")
run("past a local", "n = 0 goto last local m\n" .. filler .. "::last::")
run("closed", "local c <close> = setmetatable({}, { __close = function() print(n) end }) n = 0\n" .. filler)
run("line and name", "local n, t = 0\n" .. filler .. "return t.x")
run("debug", "local n = 0\n" .. filler .. "return debug.getlocal(1, 1)")
run("no label", "goto nowhere\n" .. filler)
run("no loop", "break\n" .. filler)
run("late mistake", filler .. "n = = 1")
run("registers", filler .. "f(" .. ("1,"):rep(300) .. "1)\n" .. filler)
