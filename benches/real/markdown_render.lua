-- A real program made of string patterns: markdown turns the pages of a manual into HTML, then prints checksums.
-- Needs Debian's lua-markdown on LUA_PATH. It was written for Lua 5.1, whose globals it needs.
unpack, table.getn = unpack or table.unpack, table.getn or rawlen
function setfenv() end
local rounds = tonumber(arg[1]) or 8
arg = nil -- Or it would take itself for the script.
local convert = require "markdown"

local CHAPTER = [[
Chapter N
=========

## Setting *part N* up ##

Run `install --part N` once, with **care** and _patience_: 1 < N & N > 0. See [the index](/index "Index"),
[the notes][notes N] and ![a figure](/figures/N.png).

> A warning about part N,
> on two lines.

1. Unpack it.
2. Check it:
    * the seal
    * the label

        check --seal N && echo "<ok>"

- - -

[notes N]: /notes/N  "Notes"
]]

local pages = {}
for number = 1, 120 do pages[number] = CHAPTER:gsub("%f[%w]N%f[%W]", number) end

local bytes, tags = 0, 0
for _ = 1, rounds do
  for _, page in ipairs(pages) do
    local html = convert(page)
    bytes, tags = bytes + #html, tags + select(2, html:gsub("<%w+", ""))
  end
end
print(bytes, tags)
