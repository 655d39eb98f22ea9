-- require and its searchers.
local function try(...) print(pcall(...)) end
print(require("string") == string, package.loaded._G == _G, #package.searchers, package.config:sub(1, 1))
package.preload.early = function(...) return table.concat({ ... }, " ") end
package.preload.silent = function() end
package.preload.itself = function(name) package.loaded[name] = "recorded" end
print(require("early")) print(require("early")) print(require("silent")) print(require("itself"))

local path = os.tmpname()
local function module(source) assert(io.open(path, "w")):write(source):close() end
package.path, package.cpath = "absent/?.lua;" .. path, "absent/?.so"
module("return { ... }")
local loaded, origin = require("a.b")
print(loaded[1], loaded[2] == path, origin == path, package.searchpath("a", package.path) == path)
module("return +")
print(select(2, pcall(require, "broken")):match("^error loading module 'broken' from file '.*':\n\t.*:1: (.*)"))
os.remove(path)

package.path = "absent/?.lua;absent/?/init.lua"
try(require, "x.y")
print(package.searchpath("a.b", "?;?.x", ".", "-")) print(package.searchpath("a.b", "?", ""))
print((package.loadlib("absent.so", "f")))
table.insert(package.searchers, 1, function(name) return name == "custom" and tostring or "not custom", "extra" end)
print(require("custom")) try(require, "z")
setmetatable(package.loaded, { __index = function(_, name) return name == "lazy" and "made up" end })
print(require("lazy"))
package.path = nil try(require, "z")
package.searchers = nil try(require, "z")
