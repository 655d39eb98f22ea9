-- How time and memory grow with ten times the input. Linear growth shows as about 10.
-- usage: growth.lua [NAME...]
local function repeated(count, make)
  local parts = {}
  for i = 1, count do parts[i] = make(i) end
  return table.concat(parts, "\n")
end

local function filled(count, key)
  local t = {}
  for i = 1, count do t[key(i)] = i end
  return t
end

-- Each is a name, the smaller size, and a function that gives what it has built.
local CASES = {
  {"statements", 2e4, function(n) return load("local x = 0 " .. repeated(n, function(i) return "x = x + " .. i end)) end},
  {"constants", 1e4, function(n) return load("return {" .. repeated(n, function(i) return ("k%d = 'v%d',"):format(i, i) end) .. "}")() end},
  {"functions", 5e3, function(n) return load(repeated(n, function(i) return ("function f%d() return %d end"):format(i, i) end)) end},
  {"labels", 1e4, function(n) return load(repeated(n, function() return "do goto l ::l:: end" end)) end},
  {"elseif", 1e4, function(n) return load("if x then " .. repeated(n, function(i) return "elseif x == " .. i .. " then y = 1" end) .. " end") end},
  {"compiling", 100, function(n)
    local f = load("local t, x = ... " .. repeated(n, function(i) return ("if t.a > %d then x = x + t.b else t.b = x %% 7 end"):format(i) end) .. " return x")
    for i = 1, 20000 do f({a = i % (n + 2), b = 1}, i) end
    return f
  end},
  {"chunks", 5e3, function(n) return filled(n, function(i) return load("return " .. i) end) end},
  {"concat", 1e5, function(n) return repeated(n, function(i) return "item " .. i end) end},
  {"gsub", 2e5, function(n) return (("word "):rep(n):gsub("%a+", string.upper)) end},
  {"queue", 2e5, function(n)
    local queue, first = filled(n, function(i) return i end), 1
    for last = n + 1, 4 * n do queue[last], queue[first], first = queue[first], nil, first + 1 end
    return queue
  end},
  {"strided keys", 5e4, function(n) return filled(n, function(i) return i << 32 end) end},
  {"float keys", 5e4, function(n) return filled(n, function(i) return i + 0.5 end) end},
  {"similar strings", 5e4, function(n) return filled(n, function(i) return ("x"):rep(60) .. i .. ("y"):rep(60) end) end},
  {"backward fill", 1e5, function(n) return filled(n, function(i) return n + 1 - i end) end},
  {"deleted keys", 5e4, function(n)
    local t = filled(n, function(i) return "k" .. i end)
    for i = 1, 3 * n do t["k" .. i], t["k" .. i + n] = nil, i end
    while next(t) do t[next(t)] = nil end
    return filled(n, function(i) return -i end)
  end},
  {"shapes", 5e3, function(n) return filled(n, function(i) return load(("return {a = 1, k%d = 2, z = 3}"):format(i))() end) end},
  {"metatables", 2e4, function(n) return filled(n, function(i) return setmetatable({}, {__index = {id = i}}) end) end},
  {"ephemerons", 2e4, function(n)
    local keys, chain = filled(n, function(i) return i end), setmetatable({}, {__mode = "k"})
    for i = 1, n do keys[i] = {} end
    for i = n, 2, -1 do chain[keys[i - 1]] = keys[i] end
    return {chain, keys[1]}
  end},
  {"finalizers", 2e4, function(n) return filled(n, function() return setmetatable({}, {__gc = type}) end) end},
  {"coroutines", 1e4, function(n) return filled(n, function() local co = coroutine.wrap(function() coroutine.yield() end) co() return co end) end},
}

local function measure(build, size)
  local best, kilobytes = math.huge, 0
  for _ = 1, 3 do
    collectgarbage()
    collectgarbage()
    local before, start = collectgarbage("count"), os.clock()
    local kept = assert(build(math.tointeger(size)))
    collectgarbage()
    best, kilobytes = math.min(best, os.clock() - start), kept and collectgarbage("count") - before
  end
  return best, kilobytes
end

local wanted = filled(#arg, function(i) return arg[i] end)
print("| Input | Time | Memory |\n|---|--:|--:|")
for _, case in ipairs(CASES) do
  local name, size, build = table.unpack(case)
  if #arg == 0 or wanted[name] then
    local small_time, small_memory = measure(build, size)
    local large_time, large_memory = measure(build, 10 * size)
    print(("| %s | %.1f | %.1f |"):format(name, large_time / small_time, large_memory / small_memory))
  end
end
