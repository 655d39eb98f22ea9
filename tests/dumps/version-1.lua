-- What version-1.bin and version-1-stripped.bin are dumps of: the function that this returns.
-- luac.bin is this file as Lua 5.4.8's `luac -s` compiles it.
local none <const> = nil
local no <const> = false
local yes <const> = true
local int <const> = -7
local float <const> = 0.5
local bytes <const> = "\0\255\n"
local total, counter = 0, {}
function counter:advance
  (...) -- a comment
  total = total + self.step
  local function constants() return none, no, yes, int, float, string.len(bytes) end
  local a, b, c, d, e, f = constants()
  return total, a, b, c, d, e, f, ...
end
return counter.advance
