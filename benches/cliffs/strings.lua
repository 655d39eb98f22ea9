-- Strings, and the libraries for them.
local patterns = {}

local function prose(count) return ("the quick brown fox, 42 times over; "):rep(count) end

function patterns.same_long_string(scale)
  local text = ("x"):rep(1000000)
  local cache, list, count = { [text] = 1 }, { text, text }, 0
  for i = 1, 1500000 * scale do
    count = count + cache[text]
    if list[i % 2 + 1] == text then count = count + 1 end
  end
  return count
end

function patterns.long_keys(scale)
  local map, prefix, sum = {}, ("folder/"):rep(10), 0
  for i = 1, 150000 * scale do
    local key = prefix .. i % 1000
    map[key] = (map[key] or 0) + 1
    sum = sum + map[key]
  end
  return sum
end

function patterns.appended_in_a_loop(scale)
  local length = 0
  for _ = 1, 100 * scale do
    local text = ""
    for _ = 1, 3000 do text = text .. "word " end
    length = length + #text
  end
  return length
end

function patterns.consumed_from_the_front(scale)
  local count = 0
  for _ = 1, 100 * scale do
    local text = prose(100)
    while #text > 0 do text = text:sub(2); count = count + 1 end
  end
  return count
end

function patterns.bytes_and_characters(scale)
  local text, sum = prose(15000 * scale), 0
  for i = 1, #text do
    if text:sub(i, i) ~= string.char(32) then sum = sum + text:byte(i) end
  end
  return sum
end

function patterns.gmatch(scale)
  local count = 0
  for word in prose(60000 * scale):gmatch("%a+") do count = count + #word end
  return count
end

function patterns.gsub(scale)
  local text = prose(15000 * scale)
  return #text:gsub("%a+", string.upper), #text:gsub("%d+", { ["42"] = "many" }), #text:gsub("(%a) (%a)", "%2%1")
end

function patterns.trim(scale)
  local length = 0
  for i = 1, 80000 * scale do length = length + #("   padded line " .. i .. "  "):match("^%s*(.-)%s*$") end
  return length
end

function patterns.fresh_patterns(scale)
  local text, count = prose(2), 0
  for i = 1, 100000 * scale do
    if text:find("[ ,]" .. i .. "%s") then count = count + 1 end
  end
  return count
end

function patterns.find_plain(scale)
  local text, sum = prose(300) .. "needle", 0
  for _ = 1, 15000 * scale do sum = sum + text:find("needle", 1, true) end
  return sum
end

function patterns.format(scale)
  local length = 0
  for i = 1, 60000 * scale do length = length + #("%5d %-8s %.3f %x %q"):format(i, "name", i / 7, i, "a\n") end
  return length
end

function patterns.numbers_to_text_and_back(scale)
  local sum = 0
  for i = 1, 70000 * scale do sum = sum + tonumber(tostring(i / 7)) + tonumber(tostring(i), 16) end
  return sum
end

function patterns.pack(scale)
  local sum = 0
  for i = 1, 200000 * scale do sum = sum + string.unpack("<i4dz", string.pack("<i4dz", i, i / 2, "name")) end
  return sum
end

function patterns.whole_string_functions(scale)
  local text, length = prose(100), 0
  for _ = 1, 5000 * scale do length = length + #text:upper():reverse():lower() + #("-"):rep(500) end
  return length
end

function patterns.utf8(scale)
  local text, sum = ("añ€😀"):rep(100000 * scale), 0
  for _, code in utf8.codes(text) do sum = sum + #utf8.char(code) end
  return sum, utf8.len(text), utf8.offset(text, 100000)
end

return patterns
