-- Compares revisions of an article, makes patches, and applies them to a text that has moved on.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function read(name) local f = assert(io.open(dir .. "/" .. name, "rb")) local s = f:read("*a") f:close() return s end

-- The library is written for Lua 5.1 with the bit32 of 5.2.
unpack = unpack or table.unpack
bit32 = jit and require("bit") or load([[return {
  band = function(a, b) return a & b end, bor = function(a, b) return a | b end, lshift = function(a, n) return a << n end }]])()
local dmp = require("diff_match_patch")
dmp.settings { Diff_Timeout = 0 } -- With a time limit, the result would depend on the clock.

local old, new = read("tests/speedtest1.txt"), read("tests/speedtest2.txt")
local function edit(text, count)
  for _ = 1, count do
    local at, from = random(#text), random(#new - 30)
    text = text:sub(1, at) .. new:sub(from, from + random(20) - 2) .. text:sub(at + random(12))
  end
  return text
end
local function compare(before, after)
  local diffs = dmp.diff_main(before, after)
  dmp.diff_cleanupSemantic(diffs)
  add(dmp.diff_levenshtein(diffs))
  add_text(dmp.diff_prettyHtml(diffs))
  return diffs
end

compare(old:sub(1, 3000), new:sub(1, 3000))
for _ = 1, 120 do
  local from = random(#old - 3000)
  local base = old:sub(from, from + 3000)
  local patch = dmp.patch_toText(dmp.patch_make(base, compare(base, edit(base, 12))))
  add_text(patch)
  add_text((dmp.patch_apply(dmp.patch_fromText(patch), edit(base, 6))))
end
print(("diffmatchpatch %d"):format(sum))
