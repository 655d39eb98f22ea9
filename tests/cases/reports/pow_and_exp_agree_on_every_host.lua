-- These results are far enough from a tie that any good library gives the nearest float.
local wrong = 0
for i = -307, 308 do
  if i ~= 23 and i ~= 210 and 10.0 ^ i ~= tonumber("1e" .. i) then wrong = wrong + 1 end
end
print(wrong)
for _, pair in ipairs { { 5, -3 }, { 0.1, 7 }, { 3, 35 }, { 1.07, 30 }, { 2, 0.5 }, { 27, 1 / 3 }, { -7, -5 }, { 2, -1074 } } do
  print(("%a"):format(pair[1] ^ pair[2] * 2 ^ 60))
end
for x = -6, 6, 1.5 do print(("%a"):format(math.exp(x))) end
local huge, nan = math.huge, 0 / 0
print(0 ^ -1, (-0.0) ^ -1, (-1) ^ huge, 1 ^ nan, nan ^ 0, (-huge) ^ 3, (-huge) ^ -3, 0.5 ^ -huge, 10 ^ 309, 10 ^ -400)
print((-8) ^ (1 / 3) ~= (-8) ^ (1 / 3), math.exp(-huge), math.exp(710), math.exp(0))
