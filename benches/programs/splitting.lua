-- Small shared functions, each called with one kind of argument per caller and many kinds in all.
local function fold(list, combine, result)
  for i = 1, #list do result = combine(result, list[i]) end
  return result
end

local function total_cost(records)
  local sum = 0
  for i = 1, #records do
    local record = records[i]
    sum = sum + record.price * record.count
  end
  return sum
end

local function add(a, b) return a + b end
local function larger(a, b) return a > b and a or b end
local function smaller(a, b) return a < b and a or b end
local function mix(a, b) return (a * 31 + b) & 0xffff end
local function smooth(a, b) return a * 0.5 + b end
local function count_long(count, word) return #word > 2 and count + 1 or count end

local integers, floats, words = {}, {}, {}
local orders, parcels, trips, meals, rooms, songs = {}, {}, {}, {}, {}, {}
for i = 1, 100 do
  integers[i], floats[i], words[i] = i * 37 % 101, i * 0.25, ("x"):rep(i % 5)
  orders[i] = { price = i, count = 2 }
  parcels[i] = { weight = 5, price = i % 7, count = 1 }
  trips[i] = { from = 1, to = 2, price = i * 3, count = i % 4 }
  meals[i] = { name = "soup", count = i % 13, price = 6 }
  rooms[i] = { floor = 1, price = 80, count = i % 30 }
  songs[i] = { title = "air", seconds = i + 60, count = i, price = 1 }
end

local function summarize_lists(seed)
  local whole = fold(integers, add, seed) + fold(integers, larger, 0) + fold(integers, mix, seed)
  local real = fold(floats, add, 0.0) + fold(floats, smaller, 99.0) + fold(floats, smooth, 0.0)
  return whole + fold(words, count_long, 0) + math.floor(real)
end

local function summarize_records()
  local goods = total_cost(orders) + total_cost(parcels) + total_cost(trips)
  return goods + total_cost(meals) + total_cost(rooms) + total_cost(songs)
end

local total = 0
for round = 1, 25000 do total = (total + summarize_lists(round) + summarize_records()) % 1000000007 end
print(total)
