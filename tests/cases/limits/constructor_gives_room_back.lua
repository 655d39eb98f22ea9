-- A constructor whose first tables grew large does not keep making large ones.
local source = { "local t = ..." }
for i = 1, 30 do source[#source + 1] = ("t.f%d = %d"):format(i, i) end
local fill = load(table.concat(source, "\n"))
local kept = {}
for i = 1, 400000 do
  kept[i] = {}
  if i <= 20 then fill(kept[i]) end
  if i == 100000 then collectgarbage() end
end
collectgarbage()
print(#kept, kept[20].f30, collectgarbage("count") < 120 * 1024)
