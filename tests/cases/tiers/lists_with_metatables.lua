-- The table library skips a metatable only where it could not tell. Each case runs often enough to be compiled.
local log
local function record(...) log[#log + 1] = table.concat({ ... }, ":") end

local metatables = {
  { name = "class", __index = {} },
  { name = "defaults", __index = function(_, key) record("get", key); return 100 + key end },
  { name = "guard", __newindex = function(list, key, value) record("set", key); rawset(list, key, value) end },
  { name = "length", __len = function() return 3 end },
}

local lists = {
  { "empty", function() return {} end },
  { "dense", function() return { 4, 3, 2, 1 } end },
  { "holed", function() return { 4, nil, 2, 1 } end },
}

local operations = {
  { "push", function(list) table.insert(list, 9) end },
  { "insert", function(list) table.insert(list, 1, 9) end },
  { "pop", function(list) return (table.remove(list)) end },
  { "remove", function(list) return (table.remove(list, 1)) end },
  { "unpack", function(list) local a, b, c = table.unpack(list); return a, b, c end },
  { "unpack beyond", function(list) return table.unpack(list, 0, 5) end },
  { "concat", function(list) return (table.concat(list, ",")) end },
  { "move up", function(list) table.move(list, 1, 4, 2) end },
  { "move down", function(list) table.move(list, 2, 4, 1) end },
}

local function describe(list, ok, ...)
  local words = { ok and "ok" or "error" }
  for i = 1, ok and select("#", ...) or 0 do words[#words + 1] = tostring((select(i, ...))) end
  words[#words + 1] = "|"
  for i = 1, 5 do words[#words + 1] = tostring(rawget(list, i)) end
  return table.concat(words, " ") .. " | " .. table.concat(log, " ")
end

for _, metatable in ipairs(metatables) do
  for _, kind in ipairs(lists) do
    for _, operation in ipairs(operations) do
      local first
      for _ = 1, 30 do
        log = {}
        local list = setmetatable(kind[2](), metatable)
        local outcome = describe(list, pcall(operation[2], list))
        first = first or outcome
        assert(outcome == first)
      end
      print(metatable.name, kind[1], operation[1], first)
    end
  end
end

for i = 1, 3 do
  log = {}
  local list = setmetatable({ 4, 3, 2, 1 }, metatables[i])
  print(metatables[i].name, describe(list, pcall(table.sort, list)))
end
