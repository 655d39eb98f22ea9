-- Churns the collector: short-lived trees, and new paths into a long-lived persistent one.
local function build(depth)
  if depth == 0 then return { value = 1 } end
  return { value = depth, left = build(depth - 1), right = build(depth - 1) }
end

local function sum(node)
  if not node then return 0 end
  return node.value + sum(node.left) + sum(node.right)
end

local function insert(node, value)
  if not node then return { value = value } end
  if value < node.value then return { value = node.value, left = insert(node.left, value), right = node.right } end
  if value > node.value then return { value = node.value, left = node.left, right = insert(node.right, value) } end
  return node
end

local index, seed, total = nil, 7, 0
for round = 1, 120 do
  total = total + sum(build(8 + round % 5))
  for _ = 1, 200 do
    seed = seed * 16807 % 2147483647
    index = insert(index, seed % 100000)
  end
end
print(total, sum(index))
