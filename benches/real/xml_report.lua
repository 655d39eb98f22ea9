-- A real program of many small parts: Penlight writes a catalogue as XML, parses and queries it, and fills
-- a report's template, then prints checksums. Needs Debian's lua-penlight on LUA_PATH.
local List = require "pl.List"
local pretty = require "pl.pretty"
local stringx = require "pl.stringx"
local tablex = require "pl.tablex"
local template = require "pl.template"
local xml = require "pl.xml"

local REPORT = [[
# for _, book in ipairs(books) do
$(book.title) by $(book.author): $(book.price) ($(book.tags:concat ", "))
# end
]]

local catalogue = xml.new "catalogue"
for i = 1, 600 do
  catalogue:addtag("book", {id = tostring(i)})
    :addtag "title":text(("the <%d> tales & more"):format(i)):up()
    :addtag "author":text("author " .. i % 37):up()
    :addtag "price":text(tostring(i % 90 + 0.5)):up()
    :addtag "tags":text(("new, shelf %d ,  used "):format(i % 12)):up()
    :up()
end

local function book_of(element)
  local function field(name) return element:child_with_name(name):get_text() end
  local tags = List(stringx.split(field "tags", ",")):map(stringx.strip)
  return {title = stringx.title(field "title"), author = field "author", price = tonumber(field "price"), tags = tags}
end

local bytes, total = 0, 0
for _ = 1, tonumber(arg[1]) or 20 do
  local text = xml.tostring(catalogue, "", "  ")
  local books = List(xml.parse(text, false, true):get_elements_with_name "book"):map(book_of)
  books:sort(function(a, b) return a.title < b.title end)
  local copy = assert(pretty.read(pretty.write(tablex.deepcopy(books))))
  assert(tablex.deepcompare(copy, books, true))
  bytes = bytes + #text + #assert(template.substitute(REPORT, {books = books, ipairs = ipairs}))
  total = total + books:map(function(book) return book.price end):reduce "+"
end
print(("%d %.2f"):format(bytes, total))
