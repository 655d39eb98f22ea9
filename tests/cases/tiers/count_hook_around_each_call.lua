-- However many calls a host has guarded, a script within its budget ends, and a runaway is stopped.
local function stop() error("over budget", 0) end

local function guarded(script, budget, turns)
  debug.sethook(stop, "", budget)
  local is_done, result = pcall(script, turns)
  debug.sethook()
  return is_done, result
end

-- Its size says little of how short its loop is.
local script = load("local turns, sum = ..., 0 " .. ("sum = sum * 1 "):rep(100) .. "for i = 1, turns do sum = sum + i end return sum")

for _, budget in ipairs { 1000, 100000 } do
  local ended, stopped = 0, 0
  for round = 1, 1000 do
    if select(2, guarded(script, budget, 300)) == 45150 then ended = ended + 1 end
    if round % 100 == 0 and select(2, guarded(script, budget, math.maxinteger)) == "over budget" then stopped = stopped + 1 end
  end
  print(budget, ended, stopped)
end
