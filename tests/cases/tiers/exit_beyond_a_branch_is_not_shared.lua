-- One side of a branch ends in an exit, and so becomes a guard. Later guards on the other side
-- must not leave through that exit, which resumes on the wrong side.
local latest = 0
local function side(n, late, is_loud)
  latest = n + late
  if n <= 1 then
    if is_loud then return "loud" end
    return "small"
  end
  if n == late then return "late" end
  return "large"
end

-- Inlined here, the small side is certain to take a branch that has never been taken.
local function loudly(n, late) return (side(n, late, true)) end

local counts = {loud = 0, late = 0, large = 0}
print(side(1, 0, false))
for n = 2, 60000 do
  local name = loudly(n, 59000)
  counts[name] = counts[name] + 1
end
print(counts.loud, counts.late, counts.large, latest)
