-- Recursion through pcall ends at about 200 levels, also once the pcall has been inlined.
local depth
local function descend()
  depth = depth + 1
  assert(pcall(descend))
end
local shallowest, deepest = math.huge, 0
for _ = 1, 200 do
  depth = 0
  assert(select(2, pcall(descend)):find("stack overflow"))
  shallowest, deepest = math.min(shallowest, depth), math.max(deepest, depth)
end
print(shallowest > 190, deepest < 210)
print(xpcall(descend, descend))
