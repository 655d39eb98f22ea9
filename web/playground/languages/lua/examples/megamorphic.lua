-- Each kind of animal has other keys, and so another shape.
local zoo = {
  { legs = 4, fur = true },   { wings = 2, legs = 2 },
  { fins = 5, legs = 0 },     { shell = 1, legs = 4 },
  { web = true, legs = 8 },   { claws = 2, legs = 10 },
  { pouch = true, legs = 2 }, { sting = 1, legs = 6 },
}

local function count_legs(kinds)
  local legs = 0
  for i = 1, 200 do
    legs = legs + zoo[i % kinds + 1].legs
  end
  return legs
end

for _, kinds in ipairs { 1, 3, 8 } do
  local legs
  for _ = 1, 12000 do legs = count_legs(kinds) end
  print(kinds .. " kinds", legs)
end
