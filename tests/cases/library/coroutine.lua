-- The coroutine library, and where yields are refused.
local function try(...) print(pcall(...)) end
local function closing(act) return setmetatable({}, { __close = function(_, err) act(err) end }) end
local main, is_main = coroutine.running()
print(is_main, coroutine.isyieldable(), coroutine.status(main)) try(coroutine.yield)
try(coroutine.create) try(coroutine.resume, 1) try(coroutine.wrap, 1) try(coroutine.close, main)

local co
co = coroutine.create(function(...)
  print(coroutine.status(co), coroutine.status(main), coroutine.isyieldable(), coroutine.isyieldable(main))
  print(coroutine.resume(co)) try(coroutine.close, main)
  return "got", coroutine.yield(...)
end)
print(coroutine.status(co), coroutine.resume(co, 1, nil, 3))
print(coroutine.resume(co, "back")) print(coroutine.status(co), coroutine.resume(co)) print(coroutine.close(co))

co = coroutine.create(function()
  local _ <close> = closing(function(err) print("closing", err, coroutine.running() == co) end)
  error("failed", 0)
end)
print(coroutine.resume(co)) print(coroutine.close(co)) print(coroutine.close(co))

co = coroutine.create(function()
  local _ <close> = closing(function(err) print("outer", err) end)
  local _ <close> = closing(coroutine.yield)
  coroutine.yield()
end)
coroutine.resume(co)
print(coroutine.close(co))

local wrapped = coroutine.wrap(function()
  local _ <close> = closing(function(err) error(err + 1) end)
  error(1)
end)
try(wrapped) try(wrapped)

coroutine.wrap(function()
  local yields = setmetatable({}, { __tostring = coroutine.yield, __index = coroutine.yield, __len = coroutine.yield })
  try(table.sort, { 1, 2 }, coroutine.yield) try(string.gsub, "a", ".", coroutine.yield)
  try(tostring, yields) try(table.concat, yields) try(ipairs(yields))
  print(load(coroutine.yield))
  pairs(setmetatable({}, { __pairs = coroutine.yield }))
  print("not reached")
end)()
