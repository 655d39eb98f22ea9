-- Saves a game's state as Lua text in three styles, with shared and cyclic tables, and loads it again.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local serpent = require("serpent")
local kinds = { "sword", "potion of \"luck\"", "map\nfragment", "rope", "lantern" }
local function game()
  local state = { version = 3, players = {}, flags = {}, ["last save"] = "slot " .. random(9) }
  for i = 1, 2 + random(6) do
    local bag = {}
    for slot = 1, random(8) do bag[slot] = { kind = pick(kinds), count = random(20), weight = random(40) / 2 + 0.25 } end
    state.players[i] = { name = "player" .. i, bag = bag, at = { random(500), random(500) }, is_alive = random(5) > 1 }
  end
  for _ = 1, 12 do state.flags[pick { "door_", "quest ", "end" } .. random(99)] = pick { true, false, random(9), "done" } end
  return state
end

for _ = 1, 520 do
  local state = game()
  add_text(serpent.block(state, { comment = false })) -- Comments hold addresses.
  add_text(serpent.line(state.players, { comment = false, maxlevel = 3 }))
  state.leader = state.players[1]
  for _, player in ipairs(state.players) do player.game = state end
  local ok, copy = serpent.load(serpent.dump(state))
  assert(ok and copy.leader == copy.players[1] and copy.leader.game == copy)
  for _, player in ipairs(copy.players) do add(player.at[1] + player.bag[1].count) end
end
print(("serpent %d"):format(sum))
