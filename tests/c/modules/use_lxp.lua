-- A parser that calls back for each element.
local lxp = require("lxp")

local depth, deepest, letters, sum = 0, 0, 0, 0
local parser = lxp.new({
  StartElement = function(_, _, attributes)
    depth = depth + 1
    deepest = math.max(deepest, depth)
    sum = sum + (tonumber(attributes.id) or 0)
  end,
  EndElement = function() depth = depth - 1 end,
  CharacterData = function(_, text) letters = letters + #text end,
})
parser:parse("<list>")
for id = 1, 12000 do parser:parse(('<item id="%d"><b>é &amp; %d</b></item>'):format(id, id)) end
print(select("#", parser:parse("</list>")), deepest, letters, sum)
parser:parse()
parser:close()

print(lxp.new({}):parse("<a></b>"))
local failing = lxp.new({ StartElement = function(_, name) error({ name = name }) end })
print(select(2, pcall(failing.parse, failing, "<fails/>")).name)
