-- Type-checks the front end of the Teal compiler, with the modules that it requires, and compiles it to Lua.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local function read(name) local f = assert(io.open(dir .. "/" .. name, "rb")) local s = f:read("*a") f:close() return s end

local tl = require("tl")
local env = assert(tl.new_env { defaults = { gen_target = "5.3", gen_compat = "off" } })
for _, name in ipairs { "lexer", "reader", "ast", "macro_eval" } do
  local file = "teal/" .. name .. ".tl"
  local result = tl.check_string(read(file), env, file)
  assert(#result.syntax_errors + #result.type_errors == 0, file)
  add_text(tl.generate(result.ast, "5.3"))
end
print(("teal %d"):format(sum))
