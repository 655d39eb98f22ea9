-- Plays the opening of a game of chess against the engine, through its text interface.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local function read(name) local f = assert(io.open(dir .. "/" .. name, "rb")) local s = f:read("*a") f:close() return s end

local moves = { "e2e4", "g1f3", "b1c3", "d2d3" }
local GAME_OVER = {}
local turn = 0
function io.read()
  turn = turn + 1
  return moves[turn] or error(GAME_OVER)
end
local say = print
function print(...) add_text(table.concat({ ... }, " ")) end
io.write = add_text

-- The engine's strength is a constant in its source. As it stands, one move takes seconds.
local source = read("sunfish.lua"):gsub("(NODES_SEARCHED =) 1e4", "%1 1000")
local _, reason = pcall(assert(load(source, "@sunfish.lua")))
assert(reason == GAME_OVER, reason)
say(("sunfish %d"):format(sum))
