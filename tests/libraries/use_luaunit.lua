-- luaunit: passing, failing and skipped tests, with the messages and stack traces that it builds.
local lu = require "luaunit"
-- Reports show the time.
os.clock, os.date = function() return 0 end, function() return "today" end

TestStack = {}
function TestStack:setUp() self.stack = { 1, 2, 3 } end
function TestStack:tearDown() self.stack = nil end
function TestStack:testPasses()
  for index = 1, 2000 do lu.assertEquals({ index, { self.stack } }, { index, { { 1, 2, 3 } } }) end
  lu.assertItemsEquals(self.stack, { 3, 1, 2 })
  lu.assertAlmostEquals(math.sqrt(2) ^ 2, 2, 1e-12)
  lu.assertStrMatches("2024-01-02", "%d+%-%d+%-%d+")
  lu.assertErrorMsgContains("number expected, got nil", math.floor, nil)
  lu.assertNan(0 / 0) lu.assertMinusZero(-0.0) lu.assertIsCoroutine(coroutine.create(print))
end
function TestStack:testListsDiffer() lu.assertEquals({ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 }, { 1, 2, 3, 4, 5, 0, 7, 8, 9, 10, 11 }) end
function TestStack:testTablesDiffer() lu.assertEquals({ name = "a\nb", size = 1.0 }, { name = "a", [2] = true }) end
function TestStack:testWrongError() lu.assertErrorMsgEquals("expected", error, "another") end
function TestStack:testCrashes()
  local function peek(stack) return stack.top.value end
  print(peek(self.stack))
end
function TestStack:testSkipped() lu.skip("not today") end
function test_free_function() lu.assertStrContains("haystack", "needle") end

for _, format in ipairs { "text", "tap" } do print(lu.LuaUnit.new():runSuite("--verbose", "--output", format)) end
print(lu.LuaUnit.new():runSuite("--pattern", "Passes", "--repeat", "3"))
