-- Corners where the manual is silent.
local turns = 0
for _ = 1, 0 / 0, -1 do
  turns = turns + 1
  if turns == 3 then break end
end
print(turns)

local strong = setmetatable({ {} }, { __mode = "\0v" })
collectgarbage()
print(#strong)

-- Replacing a table under construction may be refused or raise an error, but must not crash.
local function meddle()
  debug.setlocal(2, 1, 42)
  return 1
end
local ok, result = pcall(function() return { first = meddle(), second = 2 } end)
print(not ok or result.second == 2)

-- Time passing, and code being compiled, are not memory in use.
local function spin(n) for _ = 1, n do end return collectgarbage("count") end
collectgarbage("stop")
spin(100)
local before = spin(100)
print(spin(2000000) - before < 2)

-- Nor is code running for the first time.
local mentions = load(("assert(string.rep) "):rep(500))
collectgarbage()
before = collectgarbage("count")
mentions()
collectgarbage()
print(collectgarbage("count") - before < 1)

print(load("return '\0' +")) print(pcall(io.tmpfile().read, io.tmpfile(), -1))
print(pcall(table.unpack, nil, "x")) print(pcall(utf8.len, "", 5, "x")) print(pcall(utf8.codepoint, "", 0, "x"))
