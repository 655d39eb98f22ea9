-- The manual leaves this undefined, but libraries do it, and in Lua it ends within a few turns.
local function by_pairs(t, visit) for k, v in pairs(t) do visit(k, v) end end
local function by_next(t, visit)
  local k, v = next(t)
  while k ~= nil do visit(k, v) k, v = next(t, k) end
end
local function under_hook(t, visit)
  debug.sethook(function() end, "l")
  by_pairs(t, visit)
  debug.sethook()
end
local function nested(t, visit)
  by_pairs(t, function(k, v) visit(k, v) by_pairs(t, type) end)
end
local makers = {
  function() return { red = 1, green = 2, blue = 3 } end,
  function() local t = {} for word in ("red green blue"):gmatch("%a+") do t[word] = #word end return t end,
  function() return { "first", [0.5] = 1, [true] = 2 } end,
  function() local module = { f = print, g = print, h = print } assert(module.f) return module end,
}
for _, traverse in ipairs { by_pairs, by_next, under_hook, nested } do
  for _, make in ipairs(makers) do
    local t, turns = make(), 0
    traverse(t, function(k, v)
      turns = turns + 1
      assert(turns < 1000, "the traversal does not end")
      t["on_" .. tostring(k)] = v
    end)
  end
  print("ended")
end

-- A list that grows is followed, as in Lua, and a later traversal sees every key.
local work, done = { 1, 2, 3, nil, nil, nil, nil, nil }, 0
for _, n in pairs(work) do
  done = done + 1
  if n < 3 then work[#work + 1] = n + 1 end
end
print(done)
local t = { a = 1, b = 2 }
next(t, (next(t)))
t.c, t.d = 3, 4
local count = 0
by_next(t, function() count = count + 1 end)
print(count)
