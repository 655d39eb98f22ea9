-- Steps alone end a cycle, whatever the mode, and whether the collector runs or not.
for _, mode in ipairs { "incremental", "generational" } do
  for _, running in ipairs { "restart", "stop" } do
    for _, size in ipairs { 1, 50, 100000 } do
      collectgarbage(mode)
      collectgarbage(running)
      local weak = setmetatable({}, { __mode = "v" })
      weak[1] = {}
      local steps = 0
      while weak[1] and steps < 100000 do
        collectgarbage("step", size)
        steps = steps + 1
      end
      print(mode, running, size, weak[1], collectgarbage("isrunning"))
    end
  end
end
