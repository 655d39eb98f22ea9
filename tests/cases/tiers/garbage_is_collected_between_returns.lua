-- The way back up a deep recursion allocates 500 MB and keeps almost none of it.
local function build(n)
  if n == 0 then return "" end
  return build(n - 1) .. "xxxxxxxxxx"
end
for _ = 1, 200 do build(50) end
print(#build(10000), collectgarbage("count") < 100 * 1024)
