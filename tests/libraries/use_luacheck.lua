-- luacheck's library: a lexer, parser and flow analysis, on faulty programs and on Penlight's source.
local luacheck = require "luacheck"

local function show(sources, options)
  local report = luacheck.check_strings(sources, options)
  print(report.warnings, report.errors, report.fatals)
  for index, issues in ipairs(report) do
    for _, issue in ipairs(issues) do
      print(index, issue.line, issue.column, issue.code, luacheck.get_message(issue))
    end
  end
end

local faulty = [[
local unused, twice = 1, 2
local twice = {a = 1, a = 2}
function global(argument, ...)
  for index = #twice, 1 do local argument = index end
  local late
  if not undefined == 1 then return late end
  do return end
  string.nothing = ("é"):rep(2)  
end
local a, b = 1, 2, 3 -- luacheck: ignore a
::label:: while true do break; b = b // 1 end
]]
show({ faulty, "local x = = 1", "return 'open", "goto nowhere" }, { std = "lua54" })
show({ faulty }, { std = "lua51", unused = false, globals = { "global" }, ignore = { "4.." }, max_line_length = 40 })

local sources = {}
for index, name in ipairs { "pl.stringx", "pl.lexer", "pl.Date" } do
  local file <close> = assert(io.open(assert(package.searchpath(name, package.path))))
  sources[index] = file:read "a"
end
show(sources, { std = "min", max_line_length = 90, max_cyclomatic_complexity = 8 })
