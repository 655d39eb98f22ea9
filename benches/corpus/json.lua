-- Encodes and decodes the replies of a web service: nested records, escapes, Unicode and coordinates.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local json = require("json")
local words = { "release", "café", 'say "hello"', "C:\\temp\\log", "line\nbreak", "naïve", "queue", "東京", "tab\tstop", "a longer phrase of plain words" }
local function sentence(count)
  local parts = {}
  for i = 1, count do parts[i] = pick(words) end
  return table.concat(parts, " ")
end
local function comments(depth)
  local list = {}
  for i = 1, random(depth + 1) - 1 do
    list[i] = { author = "user" .. random(500), text = sentence(random(8)), votes = random(90) - 10, replies = comments(depth - 1) }
  end
  return list
end
local function post(id)
  local route = {}
  for i = 1, random(6) do route[i] = { random(360000) / 1000 - 180, random(180000) / 1000 - 90 } end
  local record = { id = id, title = sentence(3), is_public = random(4) > 1, route = route, comments = comments(3) }
  if random(3) == 1 then record.image = { url = "/images/" .. random(99999) .. ".png", width = random(2000), height = random(2000) } end
  return record
end
local function add_comments(list)
  for _, comment in ipairs(list) do
    add(comment.votes + #comment.text)
    add_comments(comment.replies)
  end
end

for page = 1, 200 do
  local posts = {}
  for i = 1, 30 do posts[i] = post(page * 100 + i) end
  local text = json.encode { page = page, posts = posts }
  add(#text) -- The order of the keys follows `pairs`.
  for _, record in ipairs(json.decode(text).posts) do
    add_text(record.title)
    add(math.floor(record.route[1][1] + 180) + (record.image and record.image.width or 0))
    add_comments(record.comments)
  end
end
print(("json %d"):format(sum))
