// What Lua 5.5 adds, as a feature in the sense of `features.js`.

import * as e from "./expressions.js";
import { fixed, statement } from "./text.js";

/** Uses of `...rest` that need no table, and then some that do. */
const READS = ["H(rest.n)", "H(rest[I % 4])", "H(rest[1])", "H(rest[a])", "H(rest[KEYS[1]])", "H(rest[I % 2 == 0 and 'n' or 2.0])", "for i = 1, rest.n do H(rest[i]) end"];
const TABLE_USES = ["rest[1] = I", "rest.n = I % 4", "rest.n = I % 19 > 0 and 2 or W", "H(rawget(rest, 2))", "H((function() return rest.n end)())", "KEPT = rest"];

function namedVarargs(s, block) {
  const { random } = s;
  const name = s.fresh("g");
  const inner = s.inner({ hasVarargs: true, next: undefined });
  const use = () => statement`${random.pick(random.chance(25) ? TABLE_USES : READS)}`;
  const result = random.pick(["...", "(...)", "rest[2], ...", "rest.n"]);
  const body = fixed`${use()}\ndo ${block(inner)} end\n${use()}\n${use()}\nreturn ${result}`;
  return statement`do local function ${name}(first, ...rest) used("5.5")\n${body}\nend\nHALL(${name}(I, ${e.values(s)})) end`;
}

function globals(s, block) {
  const { random } = s;
  const name = s.fresh("D");
  const definition = random.choose([
    [3, () => fixed`global ${name}${random.pick(["", " <const>"])}, ${name}b = ${e.aNumber(s, 1)}, ${e.values(s)}\nH(${name}) H(${name}b)`],
    [2, () => fixed`global function ${name}(n) return n + ${e.aNumber(s.inner({ hasVarargs: false }), 1)} end\nH(${name}(I))`],
  ]);
  // What is left defined makes the next round fail.
  const forget = `if I ~= ${s.lateRound()} then _ENV.${name} = nil end _ENV.${name}b = nil`;
  return statement`do global * used("5.5")\n${definition}\n${forget}\n${block(s)}\nend`;
}

export const lua55 = {
  prelude: `local COUNTING = setmetatable({}, {__close = function(...) H(select("#", ...)) end})
local LESS = setmetatable({}, {__lt = function() return I % 2 == 0 end})
local function chain(length, f) for _ = 1, length do f = setmetatable({}, {__call = f}) end return f end
local function extra(...) return debug.getinfo(1, "t").extraargs, select("#", ...) end
`,
  statements(s, block) {
    const { random } = s;
    const own = () => s.inner({ hasVarargs: false, next: undefined });
    return [
      [8, () => namedVarargs(s, block)],
      [4, () => globals(s, block)],
      [2, () => statement`do local shadowed = ${e.aNumber(s, 1)} do global shadowed, H, I shadowed = I H(shadowed) end H(shadowed) end`],
      [2, () => statement`do local <const> p, q = ${e.aNumber(s, 1)}, 7 local <close> counted = COUNTING\nH(p + q)\n${block(s)}\nend`],
      [2, () => statement`H(N(${e.aNumber(s)}) / ${random.pick(["3", "10", "1e-15", "1"])} .. "" == "nan") H(I / ${random.pick(["7", "10", "1e-14"])} .. "")`],
      [2, () => statement`do local made = table.create(I % 5, ${random.pick(["0", "2", "40"])}) made[1], made.x = I, ${e.aNumber(s, 1)} H(#made) H(made.x) end`],
      [1, () => statement`for _, v in pairs(setmetatable({}, {__pairs = function() return ipairs(L), L, 0, COUNTING end})) do H(v) end HALL(select(3, pairs(L)))`],
      [1, () => statement`HALL(pcall(chain(I % 17, extra), ${e.aNumber(s, 1)}))`],
      [1, () => statement`HALL(pcall(function() return LESS <= LESS end))`],
      [2, () => statement`HALL(coroutine.resume(coroutine.create(function() local <close> counted = COUNTING\ndo ${block(own())} end\npcall(function() if ${e.aCondition(own(), 0)} then coroutine.close() end end)\nreturn I\nend)))`],
    ];
  },
};
