-- A step that is larger than the heap ends a cycle, whatever the collector was doing when it came.
collectgarbage("incremental")
local unfinished = 0
for count = 10000, 40000, 1000 do
  local list = {}
  for i = 1, count do list[i] = { i } end
  if not collectgarbage("step", 1 << 20) then unfinished = unfinished + 1 end
  list = nil
  collectgarbage()
end
print(unfinished)
