-- argparse: a command line with commands, converters, groups, help and every kind of refusal.
local argparse = require "argparse"
local inspect = require "inspect"

local parser = argparse("pack", "Packs and unpacks archives.", "See the manual for more.")
parser:command_target "command"
parser:flag("-v --verbose", "Say more; may be repeated."):count "0-3"
parser:mutex(parser:flag "-q --quiet", parser:flag "--debug")
parser:option("-D --define", "Sets a variable."):args(2):count "*":argname { "<name>", "<value>" }

local create = parser:command("create c", "Creates an archive.")
create:argument("archive")
create:argument("files", "What to pack."):args "+"
create:option("-l --level", "Compression level.", "6"):convert(tonumber)
create:option("-f --format"):choices { "tar", "zip" }:default "tar"
create:option("-x --exclude"):count "*":action "append"

local list = parser:command("list", "Lists an archive, with a description that is long enough to be wrapped in the help.")
list:argument("archive"):args "?":default "out.tar"
list:flag("--no-sizes"):target "sizes":action "store_false"
parser:help_max_width(60)

local lines = {
  "create out.tar a b c", "-vv c -l9 --format=zip -x*.o -x *.a out.zip src", "-D a 1 --define b 2 list --no-sizes",
  "create out.tar -- -odd --name", "", "crate", "create out.tar", "create -l high out.tar a", "create -f rar out.tar a",
  "-q --debug list", "--verbos list", "-D a", "list one two", "-vvvv list",
}
for round = 1, 20 do
  for _, line in ipairs(lines) do
    local words = {}
    for word in line:gmatch "%S+" do words[#words + 1] = word end
    local ok, result = parser:pparse(words)
    if round == 1 or round == 20 then print(line, ok, inspect(result, { newline = " ", indent = "" })) end
  end
end
print(parser:get_help()) print(create:get_help()) print(list:get_usage()) print(parser:get_bash_complete())
