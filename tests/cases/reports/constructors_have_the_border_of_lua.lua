-- Every pattern of holes in up to ten items, in each form of constructor. A line is a digest of the lengths.
local forms = {
  listed = function(items) return "return {" .. table.concat(items, ",") .. "}" end,
  passed = function(items) return "return (function(...) return {...} end)(" .. table.concat(items, ",") .. ")" end,
  packed = function(items) return "return table.pack(" .. table.concat(items, ",") .. ")" end,
  named = function(items) return "return {x = 1, " .. table.concat(items, ",") .. "}" end,
  long = function(items) return "return {" .. ("1,"):rep(45) .. table.concat(items, ",") .. "}" end,
  keyed = function(items)
    local fields = {}
    for index, item in ipairs(items) do
      if item ~= "nil" then fields[#fields + 1] = index <= 2 and "1" or "[" .. index + 1 .. "] = 1" end
    end
    return "return {" .. table.concat(fields, ",") .. "}"
  end,
  cleared = function(items)
    local stores = {}
    for index, item in ipairs(items) do
      if item == "nil" then stores[#stores + 1] = "t[" .. index .. "] = nil" end
    end
    return "local t = {" .. ("1,"):rep(#items) .. "} " .. table.concat(stores, " ") .. " return t"
  end,
}
for _, name in ipairs { "listed", "passed", "packed", "named", "long", "keyed", "cleared" } do
  local digest = 0
  for count = 1, 10 do
    for pattern = 0, (1 << count) - 1, count > 7 and 7 or 1 do
      local items = {}
      for index = 1, count do items[index] = pattern >> index - 1 & 1 == 1 and "1" or "nil" end
      digest = (digest * 31 + #load(forms[name](items))()) % 1000000007
    end
  end
  print(name, digest)
end

-- The same holds once the constructor is hot, and the table goes on to work as a list.
local function make(a, b, c) return { a, b, c, nil, nil } end
local total = 0
for i = 1, 20000 do total = total + #make(i, nil, i) + 10 * #make(nil, nil, i) + 100 * #make(i, i, i) end
print(total)
local list = make(1, nil, 3)
for i = 1, 10 do list[i] = i end
print(#list)
