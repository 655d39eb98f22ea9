-- When `__close` has yielded, a line hook sees the line that closes once more.
local function closer(yields)
  return setmetatable({}, { __close = function()
    for _ = 1, yields do pcall(coroutine.yield) end
  end })
end

local function block(yields)
  do
    local _ <close> = closer(yields)
    local _ = 1
  end
  return 1
end

local function two_variables(yields)
  local _ <close> = closer(yields)
  local _ <close> = closer(1)
  return 1, 2
end

local function open_results(yields)
  local _ <close> = closer(yields)
  return select(1, "a", "b", "c")
end

local function loop(yields)
  for i in next, { 1, 2 }, nil, closer(yields) do
    if i == 2 then break end
  end
  return 1
end

local function earlier_yield(yields)
  local _ <close> = closer(0)
  for _ = 1, yields do coroutine.yield() end
  return block(0)
end

for _, body in ipairs({ block, two_variables, open_results, loop, earlier_yield }) do
  for yields = 0, 2 do
    local co, lines = coroutine.create(body), {}
    debug.sethook(co, function(_, line) lines[#lines + 1] = line > 6 and line or nil end, "l")
    local results
    while coroutine.status(co) ~= "dead" do results = { coroutine.resume(co, yields) } end
    print(yields, table.concat(lines, " "), table.unpack(results))
  end
end
