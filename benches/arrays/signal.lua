-- Floats in flat arrays: appends two million samples, then smooths them and correlates the result.
local COUNT, WINDOW = 2000000, 32

local samples, seed = {}, 42
for _ = 1, COUNT do
  seed = seed * 16807 % 2147483647
  samples[#samples + 1] = seed / 2147483647 - 0.5
end

local smooth, correlation = {}, 0.0
for lag = 1, 6 do
  local total = 0.0
  for i = 1, #samples do
    total = total + samples[i]
    if i > WINDOW then total = total - samples[i - WINDOW] end
    smooth[i] = total / WINDOW
  end
  for i = lag + 1, #samples do correlation = correlation + smooth[i] * samples[i - lag] end
  samples, smooth = smooth, samples
end
print(("%.6f"):format(correlation))
