-- Compiles Fennel's own sources to Lua with its bootstrap compiler, in two layouts.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function read(name) local f = assert(io.open(dir .. "/" .. name, "rb")) local s = f:read("*a") f:close() return s end

local fennel = require("bootstrap.fennel")
for _, keeps_lines in ipairs { false, true } do
  for _, name in ipairs { "utils", "parser", "compiler", "specials", "view", "repl", "friend", "binary" } do
    local file = "src/fennel/" .. name .. ".fnl"
    local code = fennel.compileString(read(file), { filename = file, allowedGlobals = false, correlate = keeps_lines })
    -- Only keywords are counted, as the order of a table's fields may follow `pairs`.
    for _, keyword in ipairs { "function", "local", "if" } do add(select(2, code:gsub(keyword .. "[ (]", ""))) end
  end
end
print(("fennel %d"):format(sum))
