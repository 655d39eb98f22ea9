-- A library that builds its results on a stack of another coroutine, with buffers.
local lyaml = require("lyaml")

local total = 0
for round = 1, 300 do
  local text = lyaml.dump({ { name = "round " .. round, list = { round, 2.5, true, { nested = ("x"):rep(2000) } } } })
  local document = lyaml.load(text)
  total = total + document.list[1] + #document.list[4].nested + #document.name
end
print(total, lyaml.load("a: &x [1, 2]\nb: *x").b[2])
print(pcall(lyaml.load, "a: [1"))
