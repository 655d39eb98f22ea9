-- Loads, heats and drops functions, and prints the process's memory as it goes. It needs Linux.
-- usage: soak.lua [SECONDS]
local seconds, REPORTS = tonumber(arg[1] or 600), 10

local SOURCE = [[
local Point = {}
Point.__index = Point
function Point:sum() return self.x + self.key_N end
local function make(i) return setmetatable({x = i, key_N = N}, Point) end
local function total(count)
  local sum = 0
  for i = 1, count do sum = sum + make(i):sum() end
  return sum
end
local first = total(20000)
function Point:sum() return self.key_N end
return first, coroutine.wrap(total)(20000)]]

local function resident_megabytes()
  local status <close> = assert(io.open("/proc/self/status"))
  return status:read("a"):match("VmRSS:%s*(%d+)") / 1024
end

local start, chunks = os.time(), 0
print("| Seconds | Chunks | Heap, MB | Resident, MB |\n|--:|--:|--:|--:|")
for report = 1, REPORTS do
  repeat
    chunks = chunks + 1
    local first, second = assert(load((SOURCE:gsub("%f[N]N", chunks))))()
    assert(first == 200010000 + 20000 * chunks and second == 20000 * chunks)
  until os.time() - start >= seconds * report / REPORTS
  print(("| %d | %d | %.1f | %.0f |"):format(os.time() - start, chunks, collectgarbage("count") / 1024, resident_megabytes()))
  io.flush()
end
