-- Scrapes a shop's pages: parses the HTML, then queries it with CSS selectors.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

htmlparser_looplimit = 100000 -- The library's setting for the most tags in a page.
local htmlparser = require("htmlparser")
local goods = { "kettle", "lamp", "garden chair", "rug", "toaster", "bookshelf" }
local function page()
  local parts = { "<!DOCTYPE html><html><head><meta charset='utf-8'><title>Shop</title></head><body><ul id='menu'>" }
  local function put(format, ...) parts[#parts + 1] = format:format(...) end
  for i = 1, 3 + random(6) do put('<li><a href="/aisle/%d">%s</a></li>', i, pick(goods)) end
  put("</ul><!-- The results --><main>")
  for i = 1, 10 + random(30) do
    put('<div class="product %s" id="p%d" data-stock=%d>\n', pick { "sale", "new", "plain" }, i, random(20) - 1)
    put('<h2><a href="/item/%d.html">A %s</a></h2><img src="%d.png" alt="%s"/>\n', random(9999), pick(goods), i, pick(goods))
    put('<p>Goes with a <em>%s</em> &amp; a %s.<br><span class="price">%d</span></p>\n', pick(goods), pick(goods), random(500))
    if random(3) == 1 then put("<table><tr><th>Width</th><td>%d cm</td></tr></table>", random(200)) end
    put("</div>\n")
  end
  put("</main></body></html>")
  return table.concat(parts)
end

local selectors = { "#menu > li a", "div.sale .price", "a[href$='.html']", "[data-stock='0'] h2", ".product:not(.plain) em", "table td" }
for _ = 1, 120 do
  local root = htmlparser.parse(page())
  for _, selector in ipairs(selectors) do
    for _, element in ipairs(root:select(selector)) do
      add_text(element:getcontent())
      add(#(element.attributes.href or element.name))
    end
  end
end
print(("htmlparser %d"):format(sum))
