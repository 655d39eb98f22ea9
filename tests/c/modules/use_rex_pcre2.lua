-- Regular expressions, with functions and tables as replacements.
local rex = require("rex_pcre2")

local text = ("ann=12, bob=7; "):rep(8000)
local total = 0
for name, score in rex.gmatch(text, [[(\w+)=(\d+)]]) do total = total + #name + score end
print(total, #rex.gsub(text, [[\d+]], function(digits) return digits * 1000 end))
print(rex.gsub("$a and $b", [[\$(\w)]], setmetatable({ a = 1 }, { __index = function(_, key) return key:upper() end })))
print(pcall(rex.gsub, "abc", "b", function() error("refused", 0) end))
print(pcall(rex.new, "("))
