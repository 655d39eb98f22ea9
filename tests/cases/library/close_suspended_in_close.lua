-- A coroutine that is closed while `pcall` is closing its variables still closes the rest.
local function closer(name, yields)
  return setmetatable({}, { __close = function()
    print("closing", name)
    if yields then coroutine.yield() end
  end })
end

local job = coroutine.create(function()
  local outside <close> = closer("outside")
  pcall(function()
    local first <close> = closer("first")
    local second <close> = closer("second")
    local third <close> = closer("third", true)
    error("failure")
  end)
end)
print(coroutine.resume(job))
print(coroutine.close(job))
