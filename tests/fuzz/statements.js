// Statements. Every loop is bounded, and no function reaches itself, but for the rings of `features.js`.

import * as e from "./expressions.js";
import { featureStatement } from "./features.js";
import { fixed, separated, statement } from "./text.js";

/** Each breaks something that compiled code may have taken for granted. */
const UPSETS = [
  "G = 2.5", "U = 0.25", "G = math.maxinteger", "S = ('long'):rep(11)", "T1 = {y = 1}", "T2.x, T2[1] = nil",
  "W = 1.5", "W = '4'", "W = nil", "W = math.mininteger", "W = 0/0",
  "BASE.x = 9", "BASE.y, BASE.z = 1, nil", "rawset(BASE, KEYS[2], 8)", "for i = 1, 70 do BASE['k' .. i] = i end",
  "META.__index = T2", "META.__index = nil", "META.__index = function(_, k) return k ~= 'o' and 6 or nil end",
  "META.__newindex = BASE", "META.__newindex = function(t, k, v) H(k) rawset(t, k, v) end",
  "setmetatable(T1, META)", "setmetatable(BASE, {__index = {w = 7}})", "setmetatable(L, {__len = function() return 1 end})",
  "function A:m(v) return v end", "function B:n() return 3 end", "A.m = nil", "rawset(A, 'n', A.m)", "B.__index = A",
  "setmetatable(B, nil)", "V.__add = function(v) return v end", "V.__eq = function(v, w) return v.x == w.x end",
  "V.__lt = function() return I % 2 end", "V.__call = function() return 1 end", "L[3] = nil", "L[4] = 0.5", "L.k = 1",
  "math.abs = math.floor", "math.max = math.min", "KEYS[1] = 'y'", "CELL = cell(5)", "CELL.set(0.5)",
  "debug.setupvalue(CELL.get, 1, 9)", "debug.upvaluejoin(CELL.get, 1, cell(3).get, 1)",
  "collectgarbage()", "f1 = function(...) return ... end",
];

/** With two of them `L` could get a hole, and only 5.4's choice of a border is matched. */
const UPSETS_5_5 = UPSETS.map((code) => (code === "L[4] = 0.5" ? "L[2] = 0.5" : code));

export const upset = (s) =>
  statement`if I == ${s.lateRound()} then ${s.random.pick(s.dialect === "5.5" ? UPSETS_5_5 : UPSETS)} end`;

export function block(outer, depth, count = outer.random.between(1, 3)) {
  return statementsIn(outer.inner(), depth, count);
}

export function statementsIn(s, depth, count) {
  const statements = Array.from({ length: count }, () => (depth > 0 && s.random.chance(40) ? compound(s, depth - 1) : simple(s)));
  return separated(statements, ";\n");
}

function declare(s, kind, value) {
  const name = s.fresh(kind[0]);
  s[kind].push(name);
  return statement`local ${name} = ${value}`;
}

/** Lua makes no code of `x = x`, so its line hook misses what another engine's may see. */
function assign(name, value) {
  return String(value) === name ? statement`H(${value})` : statement`${name} = ${value}`;
}

function simple(s) {
  const { random } = s;
  const target = () => random.pick(s.tables);
  s.spend(1);
  return random.choose([
    [6, () => declare(s, "numbers", e.aNumber(s))],
    [6, () => declare(s, "tables", random.chance(60) ? e.aConstructor(s, 2) : e.aTable(s, 2))],
    [2, () => declare(s, "anything", fixed`select(-1, nil, ${e.values(s)})`)],
    [5, () => assign(random.pick(s.numbers), e.aNumber(s))],
    [1, () => statement`${random.pick(s.numbers)}, ${random.pick(s.anything.slice(1).concat("_"))} = ${e.aNumber(s, 1)}, ${e.values(s)}`],
    [2, () => assign(random.pick(s.tables.filter((name) => name !== "T2")), e.aTable(s, 1))],
    [6, () => statement`${target()}.${e.field(s)} = ${random.chance(88) ? e.aNumber(s) : "nil"}`],
    [4, () => statement`${target()}[${e.key(s)}] = ${random.chance(88) ? e.aNumber(s) : "nil"}`],
    [3, () => statement`${target()}.o = ${random.chance(70) ? e.aConstructor(s, 1) : e.aTable(s, 1)}`],
    [1, () => statement`rawset(${target()}, ${e.key(s)}, ${e.aNumber(s, 1)})`],
    [1, () => statement`${random.pick(["table.insert(Q, ", "table.insert(Q, 1, ", "CELL.set("])}N(${e.aNumber(s, 1)}))`],
    [1, () => statement`H(table.remove(Q))`],
    [1, () => statement`CELL.box = {x = ${e.aNumber(s, 1)}}`],
    [3, () => aroundStore(s)],
    [7, () => statement`H(${e.anyValue(s, 2)})`],
    [1, () => statement`HALL(${e.values(s)})`],
    [3, () => upset(s)],
    [1, () => statement`if ${e.aCondition(s)} then KEPT = ${target()} end`],
    [1, () => statement`if ${e.aCondition(s)} then pause(${e.aNumber(s, 1)}) end`],
    [1, () => statement`if I % 17 == ${random.below(17)} then error(${random.pick(["'bad'", "t", "'up', 2", "nil"])}) end`],
    [1, () => statement`if ${e.aCondition(s)} then return ${e.values(s)} end`],
    [1, () => statement`if I == ${s.lateRound()} then H(peek(${random.between(1, 2)})) end`],
    [s.next !== undefined && 2, () => statement`if ${e.aCondition(s)} then ${random.pick(["break", `goto ${s.next}`])} end`],
    [s.affordable(s.functions).length > 0 && 4, () => statement`HALL(${e.aCall(s, 1)})`],
    [s.affordable(s.functions).length > 0 && 3, () => protectedCall(s)],
  ]);
}

/** Reads a place before and after a write that may be to the same place by another way. */
function aroundStore(s) {
  const { random } = s;
  const place = () => `${random.pick(s.tables)}${random.pick([".x", "[KEYS[1]]", "[KEYS[I % 2 + 1]]", "[1]", "[I % 2 + 1]", "[1.0]"])}`;
  const read = place();
  return statement`do local before = ${read}; ${place()} = ${e.aNumber(s, 1)}; local after = ${read}; H(before) H(after) end`;
}

function protectedCall(s) {
  const [callee, args] = e.callParts(s, 1);
  return s.random.chance(70) ? statement`HALL(pcall(${callee}, ${args}))` : statement`HALL(xpcall(${callee}, type, ${args}))`;
}

function loopBody(s, depth, repeats, variables) {
  const inner = s.inner({ next: s.fresh("next"), repeats: s.repeats * repeats });
  for (const [kind, name] of Object.entries(variables)) inner[kind].push(name);
  // Lua 5.5 lets no body assign to its loop's variable.
  const copy = variables.anything && s.dialect === "5.5" ? ` local ${variables.anything} = ${variables.anything}` : "";
  return fixed`do${copy}\n${block(inner, depth)}\nend ::${inner.next}::`;
}

function closure(s, depth) {
  const [name, parameter] = [s.fresh("g"), s.fresh("p")];
  const inner = s.body();
  inner.numbers.push(parameter);
  const body = statementsIn(inner, depth, s.random.below(3));
  const part = statement`local function ${name}(${parameter})\n${body}\nreturn ${e.aNumber(inner)} end ${
    s.random.chance(25) ? `LATER = ${name}` : ""
  }`;
  s.closures.push({ name, cost: inner.total.cost + 1 });
  return part;
}

function generator(s, depth, name) {
  const inner = s.body({ repeats: 2 });
  const body = fixed`${block(inner, 0, 1)}; coroutine.yield(${e.aNumber(inner, 1)})`;
  s.spend(inner.total.cost);
  const iterator = fixed`coroutine.wrap(function() for twice = 1, 2 do ${body} end end)`;
  // A body that pauses or returns gives the loop other values than numbers.
  return statement`for ${name} in bounded(${iterator}) do ${loopBody(s, depth, 3, { anything: name })} end`;
}

function compound(s, depth) {
  const { random } = s;
  if (s.features.length > 0 && random.chance(45)) return featureStatement(s, (scope) => block(scope, depth, 1));
  const [name, other] = [s.fresh("i"), s.fresh("v")];
  const range = () => random.pick(["1, 3", "1, I % 4", "3, 1, -1", "0, 5, 2", `1, I == ${s.lateRound()} and 9 or 2`]);
  return random.choose([
    [5, () => statement`if ${e.aCondition(s)} then\n${block(s, depth)}\nelse\n${block(s, depth, random.below(3))}\nend`],
    [5, () => statement`for ${name} = ${range()} do ${loopBody(s, depth, 3, { counters: name })} end`],
    [1, () => statement`for ${name} = ${random.pick(["1, 2, 0.5", "math.maxinteger - 1, math.huge"])} do ${loopBody(s, depth, 3, { anything: name })} end`],
    [2, () => statement`for ${name}, ${other} in ipairs(${random.pick(["L", "{1, 2}", "{a, 1.5}"])}) do ${loopBody(s, depth, 3, { counters: name, numbers: other })} end`],
    [2, () => statement`do local count = 0 for k, v in pairs(${e.aTable(s)}) do count = count + #type(k) + #type(v) end H(count) end`],
    [1, () => statement`do local ${name} = 0 while ${name} < 3 do ${name} = ${name} + 1 ${loopBody(s, depth, 3, { counters: name })} end end`],
    [1, () => statement`do local ${name} = 0 repeat ${name} = ${name} + 1 ${loopBody(s, depth, 2, { counters: name })} until ${name} == 2 end`],
    [5, () => closure(s, depth)],
    [1, () => generator(s, depth, name)],
    [2, () => statement`do local closing <close> = ${random.pick(["CLOSER", "I % 2 == 0 and CLOSER"])}\n${block(s, depth)}\nend`],
    [1, () => statement`HALL(pcall(function()\n${block(s.inner({ hasVarargs: false, next: undefined }), depth)}\nend))`],
    [2, () => {
      const body = () => block(s.inner({ repeats: s.repeats * 2 }), 0, 1);
      return statement`do local ${name} = 0 if ${e.aCondition(s, 0)} then goto middle${name} end
        ::top${name}:: do ${body()} end ${name} = ${name} + 1
        ::middle${name}:: do ${body()} end if ${name} < 2 then goto top${name} end end`;
    }],
  ]);
}
