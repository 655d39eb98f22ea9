-- Parses a small language into trees, splits CSV and rewrites text, with grammars on LPeg's port to Lua.
local dir = assert(arg[1], "usage: DRIVER LIBRARY_FOLDER")
package.path = dir .. "/?.lua;" .. dir .. "/?/init.lua;" .. package.path
local sum = 0
local function add(n) sum = (sum * 31 + n) % 1000000007 end
local function add_text(s) for i = 1, #s, 7 do add(s:byte(i)) end add(#s) end
local seed = 42
local function random(n) seed = seed * 16807 % 2147483647 return seed % n + 1 end
local function pick(list) return list[random(#list)] end

local lpeg = require("lulpeg")
local P, R, S, V, C, Cc, Cs, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Cc, lpeg.Cs, lpeg.Ct

local space = (S " \n" + "#" * (1 - P "\n") ^ 0) ^ 0
local letter, digit = R("az", "AZ") + "_", R "09"
local function symbol(text) return P(text) * space end
local function node(kind, pattern) return Ct(Cc(kind) * pattern) end
local function chain(operand, operators) return node("chain", operand * (C(operators) * space * operand) ^ 0) end
local name = C(letter * (letter + digit) ^ 0) * space
local language = P {
  space * V "block" * -1,
  block = node("block", V "statement" ^ 0),
  statement = node("while", symbol "while" * V "test" * symbol "{" * V "block" * symbol "}")
    + node("set", name * symbol "=" * V "sum" * symbol ";"),
  test = chain(V "sum", P "<=" + "==" + S "<>"),
  sum = chain(V "product", S "+-"),
  product = chain(V "atom", S "*/"),
  atom = digit ^ 1 / tonumber * space
    + node("call", name * symbol "(" * V "sum" * (symbol "," * V "sum") ^ 0 * symbol ")")
    + name
    + symbol "(" * V "sum" * symbol ")",
}
local field = '"' * Cs((1 - P '"' + P '""' / '"') ^ 0) * '"' + C((1 - S ',\n"') ^ 0)
local csv = Ct((Ct(field * ("," * field) ^ 0) * "\n") ^ 0)
local rewrite = lpeg.re.compile([[ {~ ([0-9]+ -> '<%0>' / [a-z]+ -> upper / .)* ~} ]], { upper = string.upper })

local names = { "x", "total", "row_count", "speed", "i", "limit2" }
local function expression(depth)
  local kind = depth > 0 and random(5) or random(2)
  if kind == 1 then return tostring(random(999)) end
  if kind == 2 then return pick(names) end
  local shape = pick { "%s + %s", "%s * %s", "(%s - %s)", "max(%s, %s)" }
  local left = expression(depth - 1)
  return shape:format(left, expression(depth - 1))
end
local function block(depth)
  local lines = {}
  for i = 1, 2 + random(4) do
    if depth > 0 and random(3) == 1 then
      lines[i] = ("while %s <= %s { # again\n%s}\n"):format(pick(names), expression(1), block(depth - 1))
    else
      lines[i] = ("%s = %s;\n"):format(pick(names), expression(3))
    end
  end
  return table.concat(lines)
end
local function add_tree(tree)
  if type(tree) ~= "table" then return add(tonumber(tree) or #tree) end
  for _, child in ipairs(tree) do add_tree(child) end
end

for _ = 1, 520 do
  local source = block(2)
  add_tree(assert(language:match(source)))
  add_text(rewrite:match(source))
  local rows = {}
  for i = 1, 20 do rows[i] = ('%d,%s,"Smith, ""%s""",,%d\n'):format(i, pick(names), pick(names), random(99999)) end
  add_tree(csv:match(table.concat(rows)))
end
print(("lulpeg %d"):format(sum))
