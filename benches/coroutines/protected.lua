-- Yields from beneath pcall and xpcall: connections whose handlers wait for input, and now and then fail.
local function receive()
  local message = coroutine.yield()
  if message % 101 == 0 then error("closed", 0) end
  return message
end

local function handle(header)
  local total = header
  for _ = 1, header % 4 + 1 do total = total + receive() end
  return total
end

local served, failed, closed = 0, 0, 0
local function converse()
  while true do
    local ok, total = pcall(handle, receive())
    if ok then served = (served + total) % 1000000007 else failed = failed + 1 end
  end
end

local function count_closed() closed = closed + 1 end
local function connection()
  while true do xpcall(converse, count_closed) end
end

local connections = {}
for id = 1, 50 do
  connections[id] = coroutine.create(connection)
  coroutine.resume(connections[id])
end
for round = 1, 90000 do
  for id = 1, #connections do assert(coroutine.resume(connections[id], round * 7 + id)) end
end
print(served, failed, closed)
