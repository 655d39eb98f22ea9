-- Builds a web server's log, then takes it apart with patterns and bytes.
local verbs = { "GET", "POST", "PUT", "DELETE" }
local checksum = 0
local function mix(number) checksum = (checksum * 31 + number) % 1000000007 end

for round = 1, 28 do
  local lines = {}
  for i = 1, 5000 do
    local path = "/shop/item_" .. (i * round) % 997 .. "?page=" .. i % 13
    lines[#lines + 1] = ("%s %s %d %05d"):format(verbs[i % 4 + 1], path, 200 + i % 5, i)
  end
  local log = table.concat(lines, "\n")

  for verb, path, status in log:gmatch("(%u+) (%S+) (%d+) %d+") do
    local name, page = path:match("^/%a+/([%w_]+)%?page=(%d+)$")
    mix(#verb + tonumber(status) + tonumber(page) + #(name:upper() .. verb:sub(1, 2):lower()))
    if path:find("item_9", 1, true) then mix(1) end
  end

  local masked, count = log:gsub("item_(%d+)", function(id) return "#" .. id:reverse() end)
  mix(count)
  for i = 1, #masked, 3 do mix(masked:byte(i)) end
end
print(checksum)
