-- Parses deployment files: nested maps and lists, flow style, quoted and block strings, comments.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local yaml = require("tinyyaml")
local names = { "web", "cache", "worker", "search", "mailer", "billing", "gateway" }
local function deployment()
  local lines = {}
  local function line(format, ...) lines[#lines + 1] = format:format(...) end
  line("# Revision %d", random(9999))
  line("services:")
  for _ = 1, 3 + random(10) do
    line("  - name: %s-%d", pick(names), random(99))
    line('    image: "team/%s:%d.%d"', pick(names), random(9), random(30))
    line("    replicas: %d  # at the peak", random(12))
    line("    enabled: %s", pick { "true", "false" })
    line("    ports: [%d, %d]", random(1024), 8000 + random(999))
    line("    limits: {cpu: 0.%d, memory: %dMi}", random(9), 64 * random(16))
    line("    environment:")
    for i = 1, random(6) do line("      OPTION_%d: %s", i, pick { "verbose", "'it''s quoted'", "3.25", "1200", '"a\\tb"' }) end
    line("    needs:")
    for _ = 1, random(4) do line("      - %s", pick(names)) end
    line("    script: %s", pick { "|", ">" })
    for _ = 1, random(4) do line("      start %s --workers %d", pick(names), random(8)) end
  end
  return table.concat(lines, "\n") .. "\n"
end

for _ = 1, 450 do
  for _, service in ipairs(yaml.parse(deployment()).services) do
    add_text(service.name .. service.image .. service.script .. service.limits.memory .. table.concat(service.needs))
    add(service.replicas + service.ports[2] + (service.enabled and 1 or 0))
    add_text(tostring(service.environment.OPTION_1))
  end
end
print(("tinyyaml %d"):format(sum))
