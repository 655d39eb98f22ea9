-- Each load of one dump gives a function of its own.
local source = [[
  local count = 0
  local function never() return count.x end
  return function() count = count + step return count end, never
]]
local dump = string.dump(assert(load(source, "=module")))
local counters = {}
for step = 1, 4 do
  counters[step] = assert(load(dump, "again", "b", { step = step }))()
  collectgarbage()
end
for _ = 1, 200 do
  for step = 1, 4 do counters[step]() end
end
print(counters[1](), counters[2](), counters[3](), counters[4]())
print(load(dump) == load(dump), debug.upvalueid(counters[1], 1) == debug.upvalueid(counters[2], 1))

-- What was refused before is still refused.
print(load(dump, "=again", "t"))
print(load(dump:sub(1, -2), "=again"))

-- A function that has never been called can be inspected and dumped.
local _, never = load(dump)()
local info = debug.getinfo(never, "SLu")
print(info.short_src, info.linedefined, info.nups, next(info.activelines))
collectgarbage()
print(pcall(load(string.dump(never), "never", "b", 1)))
print(pcall(never))

-- One short text leaves nothing behind for the next.
for _, text in ipairs { "local a <const> = 1 ::l:: return a", "return a", "goto l", "return {a = 1, b = 2}", "return 9223372036854775808, 007, 1e1, 0x10" } do
  local chunk = load(text, "=short")
  print(chunk and select("#", chunk()), chunk and type((chunk())))
end
