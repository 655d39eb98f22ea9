-- Fits curves by least squares, runs a Kalman filter and a Markov chain, and multiplies complex matrices.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end

local matrix, complex = require("matrix"), require("complex")
local function noise() return random(2001) / 1000 - 1.001 end
local function add_float(x) add(math.floor(x * 1000 + 0.5)) end
local function filled(rows, columns, element)
  local m = matrix(rows, columns)
  for i, j in matrix.ipairs(m) do m[i][j] = element(i, j) end
  return m
end

for _ = 1, 90 do
  local samples = filled(120, 12, noise)
  local observed = samples * filled(12, 1, function(i) return i / 3 end) + filled(120, 1, noise) / 10
  local normal = samples:transpose() * samples
  add_float((normal:invert() * (samples:transpose() * observed))[5][1])
  add_float(math.log(normal:det()))
end

local step = matrix { { 1, 0, 0.1, 0 }, { 0, 1, 0, 0.1 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } }
local sensor = matrix { { 1, 0, 0, 0 }, { 0, 1, 0, 0 } }
local identity, sensor_noise = matrix(4, "I"), matrix(2, "I") * 0.5
local state, covariance = matrix(4, 1), identity
for tick = 1, 10000 do
  state = step * state
  covariance = step * covariance * step:transpose() + identity * 0.01
  local gain = covariance * sensor:transpose() * (sensor * covariance * sensor:transpose() + sensor_noise):invert()
  local seen = matrix { { tick / 7 + noise() }, { tick / 13 + noise() } }
  state = state + gain * (seen - sensor * state)
  covariance = (identity - gain * sensor) * covariance
  add_float(state[1][1])
end

local transitions = filled(60, 60, function() return random(100) / 3030 end)
add_float((transitions ^ 20):normf())

for _ = 1, 30 do
  local waves = filled(12, 12, function() return complex.new(noise(), noise()) end)
  add_float((waves * waves * waves:transpose())[3][4][1])
end
print(("matrix %d"):format(sum))
