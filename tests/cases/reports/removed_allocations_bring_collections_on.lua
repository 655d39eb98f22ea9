-- Whatever a waiting loop allocates, and wherever, the collector runs in the end.
collectgarbage("incremental")
local LIMIT = 30000000
local function make(i) local pair = { i, i } return pair[1] end
local waits = {
  function(weak) for i = 1, LIMIT do if not weak[1] then return true end make(i) end end,
  function(weak) for i = 1, LIMIT do if not weak[1] then return true end local f = function() return i end end end,
  function(weak) for i = 1, LIMIT do if not weak.key then return true end local point = { x = i } end end,
}
for _, wait in ipairs(waits) do
  for round = 1, 4 do
    local old = {}
    local weak = setmetatable({ old, key = old }, { __mode = "v" })
    -- In the last round only a full collection finds the value dead.
    if round == 4 then collectgarbage() end
    old = nil
    io.write(tostring(wait(weak)), " ")
  end
  print()
end
