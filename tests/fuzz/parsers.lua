-- Feeds seeded mutations to a parser, and prints each input with what came of it.
-- usage: parsers.lua PARSER SEED COUNT [SOURCE_FILE...]
local parser, state, count = arg[1], math.tointeger(arg[2]), math.tointeger(arg[3])

local function below(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit
end

local function pick(list) return list[below(#list) + 1] end

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do list[#list + 1] = word end
  return list
end

local function sequence(pieces, most)
  local list = {}
  for index = 1, below(most + 1) do list[index] = pick(pieces) end
  return table.concat(list)
end

local function mutate(text, pieces)
  for _ = 0, below(3) do
    local at, from = below(#text + 1), below(#text + 1)
    local inserted = pick {"", pick(pieces), " " .. pick(pieces) .. " ", string.char(below(256)), text:sub(from, from + below(30))}
    text = text:sub(1, at) .. inserted .. text:sub(at + 1 + pick {0, 0, 1, below(12)})
  end
  return text
end

local function shown(...)
  local list = table.pack(...)
  for index = 1, list.n do
    local value = list[index]
    local is_quotable = type(value) == "string" or type(value) == "number"
    list[index] = is_quotable and ("%q"):format(value):gsub("\n", "n") or type(value) == "function" and "function" or tostring(value)
  end
  return table.concat(list, " ")
end

local TOKENS = words [==[and break do else elseif end for function goto if in local nil not or repeat return then until while
  :: ... .. . , ; : = == ~= <= << // ( ) { } [ ] [[ ]] [=[ ]=] -- --[[ " ' \ \z \x \u{ \300 # ~ - <const> <close> <x>
  x _ENV 0x 0x.p1 1e 1e+ 3..2 0xffffffffffffffffff 1e999 ::top:: goto\ttop]==]
local PATTERN = words [==[a b c . %a %d %s %S %w %p %% % [ ] [^ [a-c] [^a] []] [a-] [%a_] ^ $ * + - ? ( ) () (.) (a*) %1 %2 %0
  %b() %b %bab %f[a] %f[^a] %f %z a-c]==]
local SUBJECT = {"a", "b", "c", "ab", "aaa", " ", "1", "(", ")", "]", "-", "%", "^", "\0", "\255"}
local CONVERSION = words "% % % - + # 0 . 1 5 12 99 100 d i u c o x X e E g G f a A s q %% l z *"
local LAYOUT = words "< > = ! b B h H i I l L j J T f d n s z x X c 0 1 2 3 4 8 9 16 17 300 i3 s1 c2 Xi4 !4"
local VALUES = {0, 1, -1, 65, 255, 256, -129, 1 << 31, math.maxinteger, math.mininteger, 0.5, -0.0, 3.0, 1e15, 123456.789e-10, 1e308,
  1 / 0, "", "a", "12", "a\0b", ("long"):rep(30), true}
local NUMERAL = {"0", "1", "9", "00", "17", "9007199254740993", "9223372036854775807", "4.9406564584124654e-324", "e308", "e-320",
  ".", "e", "E", "p", "-", "+", "0x", "f", " ", "\n", "inf", "nan", "\0"}

local sources = {}
for index = 4, #arg do
  local file <close> = assert(io.open(arg[index], "rb"))
  sources[#sources + 1] = file:read("a")
end

local parsers = {}

function parsers.source(index)
  local source = mutate(pick(sources), TOKENS)
  return index, load(source, "=source", "t")
end

function parsers.pattern()
  local subject, pattern = sequence(SUBJECT, 8), sequence(PATTERN, 6)
  local operation, last = table.unpack(pick {{"find", below(7) - 3}, {"match", 1}, {"gsub", pick {"<%0>", "%1", "%2", "%", "%%", ""}}})
  return operation, subject, pattern, last, pcall(string[operation], subject, pattern, last)
end

function parsers.format()
  local format, first, second = "%" .. sequence(CONVERSION, 5), pick(VALUES), pick(VALUES)
  return format, first, second, pcall(string.format, format, first, second)
end

function parsers.pack()
  local layout, first, second = sequence(LAYOUT, 4), pick(VALUES), pick(VALUES)
  local is_packed, packed = pcall(string.pack, layout, first, second, 7, "s")
  local data = is_packed and (below(2) == 0 and packed or mutate(packed, SUBJECT)) or sequence(SUBJECT, 20)
  return layout, first, second, packed, select(2, pcall(string.packsize, layout)), pcall(string.unpack, layout, data)
end

function parsers.number()
  local numeral = sequence(NUMERAL, 6)
  return numeral, tostring(tonumber(numeral)), tonumber(numeral), tonumber(numeral, 2 + below(35))
end

-- Only for Trufa: Lua itself trusts a dump.
function parsers.dump(index)
  local dump = string.dump(assert(load(pick(sources))), below(2) == 0)
  local damaged = below(4) == 0 and dump:sub(1, 1 + below(#dump - 1)) or mutate(dump, TOKENS)
  -- As in Lua, whatever follows a dump is ignored.
  return index, damaged:sub(1, #dump) == dump, load(damaged, "=dump", "b")
end

for index = 1, count do print(shown(parsers[parser](index))) end
