-- Penlight: those of its modules that need no C library.
local array2d, class, comprehension = require "pl.array2d", require "pl.class", require "pl.comprehension"
local config, data, Date, func = require "pl.config", require "pl.data", require "pl.Date", require "pl.func"
local lexer, List, OrderedMap, permute = require "pl.lexer", require "pl.List", require "pl.OrderedMap", require "pl.permute"
local pretty, seq, Set, sip = require "pl.pretty", require "pl.seq", require "pl.Set", require "pl.sip"
local stringio, stringx, tablex = require "pl.stringio", require "pl.stringx", require "pl.tablex"
local template, utils, xml = require "pl.template", require "pl.utils", require "pl.xml"
local function show(value) print(pretty.write(value, "")) end

local Shape = class()
function Shape:_init(name) self.name = name end
function Shape:__tostring() return ("%s of %g"):format(self.name, self:area()) end
function Shape:__lt(other) return self:area() < other:area() end
local Square = class(Shape)
function Square:_init(side) self:super("square"); self.side = side end
function Square:area() return self.side ^ 2 end
local squares = List.range(1, 3000):map(function(index) return Square(index * 7919 % 3001) end):sort()
print(squares:slice(1, 3), squares[#squares], squares[1]:is_a(Shape), squares:map("|s| s.side"):reduce "+")

print(List { 3, 1, 2 }:append(5):reverse() .. { 9 }, List.split("a b  c"):join "-", Set { 1, 2 } * Set { 2, 3 }, Set { 1 } < Set { 1, 2 })
print(OrderedMap { { z = 1 }, { a = 2 } }:set("m", 3), tablex.deepcompare({ { 1 } }, tablex.deepcopy { { 1 } }))
show(tablex.count_map(stringx.split("a,b,a,,c", ","))) show(tablex.zip({ 1, 2 }, { "a", "b" }))
print(stringx.title "hello wide world", stringx.center("x", 7, "*"), stringx.shorten(("long"):rep(9), 12), stringx.partition("a=b=c", "="))
show(stringx.wrap(("some words to fill lines with "):rep(4), 32))
print(stringx.Template "${a} and $b":substitute { a = 1, b = "two" }, utils.quote_arg "it's here")
print(seq(seq.range(1, 20000)):filter(function(n) return n % 7 == 0 end):map("*", 2):sum())
show(comprehension.new() "{x, y} for x = 1, 3 for y = 1, 3 if x < y"())
show(tablex.imap(func.I(func._1 * func._1 + 1), { 1, 2, 3 })) show(array2d.product("*", { 1, 2 }, { 3, 4.5 }))
local orders = 0
for order in permute.order_iter { 1, 2, 3, 4, 5, 6, 7 } do orders = orders + (order[1] < order[7] and 1 or 0) end
print(orders)

print(template.substitute("# for i, name in ipairs(names) do\n$(i): $(name:upper())\n# end", { names = { "a", "b" }, ipairs = ipairs }))
show(pretty.read "{ 1, x = { 'y' }, [2.5] = 0x10 }") print(pretty.read "{ os.exit() }") print(pretty.number(1234567, "M"))
show(config.read(stringio.open "# comment\n[net]\nports = 80, 443\nname = long \\\n line\n"))
local rows = data.read(stringio.open "name,size\nb,20\na,3.5\nc,100\n")
for name, size in rows:select "name,size where size > 4 sort by size desc" do print(name, size) end
local fields = {}
print(sip.match("$i{x} by $f{y} is $q{label}", '10 by 2.5 is "a point"', fields)) show(fields)
local date = Date.Format("yyyy-mm-dd HH:MM"):parse "2024-02-28 13:05"
print(Date.Format("dd/mm/yyyy HH:MM"):tostring(date:add { day = 2 }), date:weekday_name(true), date:yday())
local document = xml.basic_parse '<list kind="a&amp;b"><item>one</item><!-- no --><item id="2"/></list>'
print(xml.tostring(document, "", "  "), document:child_with_name("item"):get_text())

local counts = {}
for kind in lexer.lua(assert(utils.readfile(package.searchpath("pl.tablex", package.path))), {}) do
  counts[kind] = (counts[kind] or 0) + 1
end
show(counts)
