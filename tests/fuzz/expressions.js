// Expressions by the type that they usually have. None depends on an address, on the order of
// `pairs`, on a table's border or on the sign of a NaN, where engines may differ.

import { fixed, number, separated, table, text, truth } from "./text.js";

const FIELDS = ["x", "y", "z", "w"];
const EDGES = ["0", "-1", "0.5", "-0.0", "2^53", "1e308", "math.maxinteger", "math.mininteger", "(1 << 53) + 1", "3.0"];

export const field = (s) => s.random.pick(FIELDS);

/** A key whose value is a number or nil. */
export function key(s) {
  const counter = s.random.pick(s.counters);
  return s.random.pick(["1", "2", "3", "2.0", `${counter} % 4 + 1`, `${counter} % 7`, `KEYS[${counter} % 4 + 1]`, "KEYS[1]", "1.5"]);
}

export function anInteger(s, depth = 1) {
  const { random } = s;
  const inner = () => anInteger(s, depth - 1);
  return random.choose([
    [4, () => random.pick(s.counters)],
    [2, () => String(random.between(0, 9))],
    [depth > 0 && 3, () => number`(${inner()} ${random.pick(["+", "-", "*", "&", "|", "~", "<<", ">>"])} ${inner()})`],
    [depth > 0 && 2, () => number`(${inner()} ${random.pick(["%", "//"])} ${random.pick(["3", "8", "-5", "-1", `(I - ${s.lateRound()})`])})`],
    [depth > 0, () => number`(${random.pick(["- ", "~"])}${inner()})`],
    [1, () => number`#${random.pick(["L", "Q", "S"])}`],
    [depth > 0, () => number`#${aString(s, depth - 1)}`],
    [depth > 0, () => number`select("#", ${values(s, depth - 1)})`],
  ]);
}

export function aString(s, depth = 1) {
  const { random } = s;
  return random.choose([
    [2, () => "S"],
    [2, () => text`("k" .. ${anInteger(s, 0)} % 3)`],
    [1, () => text`string.char(65 + ${anInteger(s, 0)} % 20)`],
    [depth > 0 && 2, () => text`${aString(s, depth - 1)}:sub(${anInteger(s, 0)} % 7 - 2, ${random.pick(["-1", "3", "I % 5"])})`],
    [depth > 0 && 2, () => text`(${aString(s, depth - 1)} .. ${anInteger(s, 0)} .. ${aString(s, 0)})`],
    [depth > 0, () => text`type(${anyValue(s, depth - 1)})`],
  ]);
}

export function aNumber(s, depth = 2) {
  const { random } = s;
  if (depth <= 0 || random.chance(15)) {
    return random.choose([
      [12, () => random.pick(s.numbers)],
      [6, () => anInteger(s, 0)],
      [1, () => number`(${random.pick(EDGES)})`],
      [1, () => "W"],
    ]);
  }
  const inner = () => aNumber(s, depth - 1);
  return random.choose([
    [8, () => number`(${inner()} ${random.pick(["+", "-", "*", "+", "-", "/"])} ${inner()})`],
    [2, () => number`(${inner()} ${random.pick(["%", "//"])} ${random.pick(["3", "8", "-5", "2.5"])})`],
    [1, () => number`(- ${inner()})`],
    [3, () => anInteger(s, depth)],
    [7, () => number`(${aTable(s, depth - 1)}.${field(s)} or 2)`],
    [4, () => number`(${aTable(s, depth - 1)}[${key(s)}] or 3)`],
    [2, () => number`((${aTable(s, 0)}.o or T2).${field(s)} or 4)`],
    [1, () => number`(rawget(${aTable(s, 0)}, ${key(s)}) or 5)`],
    [1, () => number`(${random.pick(["L", "Q"])}[${anInteger(s, 0)} % 5] or 6)`],
    [2, () => number`(${aCondition(s, depth - 1)} and ${inner()} or ${inner()})`],
    [2, () => number`math.${random.pick(["min", "max"])}(${inner()}, ${inner()})`],
    [2, () => number`math.${random.pick(["abs", "floor", "ceil", "sqrt"])}(${inner()})`],
    [1, () => number`(${aString(s, depth - 1)}:byte(${anInteger(s, 0)} % 4) or 7)`],
    [s.affordable(s.functions).length > 0 && 5, () => number`N(${aCall(s, depth - 1)})`],
    [s.affordable(s.closures).length > 0 && 6, () => number`${s.callee(s.closures)}(${inner()})`],
    [s.hasVarargs && 2, () => number`N(select(${random.pick(["1", "2", "I % 3 + 1"])}, ...))`],
    [2, () => number`object(${inner()}):${random.pick(["m", "n"])}(${inner()})`],
    [2, () => number`(vector(${inner()}) ${random.pick(["+ vector(2)", "+ 1", ".. 2"])}).x`],
    [1, () => number`vector(${inner()})(${inner()})`],
    [1, () => number`(CELL.${random.pick(["get()", "box.x"])})`],
  ]);
}

export function aConstructor(s, depth) {
  const { random } = s;
  const named = FIELDS.filter(() => random.chance(40)).map((name) => fixed`${name} = ${aNumber(s, depth - 1)}`);
  const items = Array.from({ length: random.below(4) }, () => aNumber(s, depth - 1));
  const nested = random.chance(15) ? [fixed`o = ${aTable(s, depth - 1)}`] : [];
  return table`({${separated([...named, ...nested, ...items], ", ")}})`;
}

export function aTable(s, depth = 1) {
  const { random } = s;
  return random.choose([
    [12, () => random.pick(s.tables)],
    [depth > 0 && 4, () => aConstructor(s, depth)],
    [depth > 0 && 2, () => table`setmetatable(${aConstructor(s, depth)}, ${random.pick(["META", "{__index = BASE}", "{__index = T2}"])})`],
    [depth > 0 && 2, () => table`(${aCondition(s, 0)} and ${aTable(s, depth - 1)} or ${aTable(s, depth - 1)})`],
    [depth > 0, () => table`(${aTable(s, 0)}.o or T1)`],
  ]);
}

export function aCondition(s, depth = 1) {
  const { random } = s;
  const order = () => random.pick(["<", "<=", "==", "~=", ">", ">="]);
  return random.choose([
    [4, () => truth`(${aNumber(s, depth - 1)} ${order()} ${aNumber(s, depth - 1)})`],
    [3, () => truth`(I ${random.pick([">", "==", "<"])} ${s.lateRound()})`],
    [3, () => truth`(${random.pick(s.counters)} % ${random.pick([2, 3, 13])} == 0)`],
    [depth > 0 && 2, () => truth`(${anyValue(s, depth - 1)} == ${anyValue(s, depth - 1)})`],
    [depth > 0, () => truth`rawequal(${aTable(s, 0)}, ${anyValue(s, depth - 1)})`],
    [depth > 0, () => truth`(${aString(s, 0)} ${order()} ${aString(s, 0)})`],
    [depth > 0, () => truth`(vector(${aNumber(s, 0)}) ${order()} vector(${aNumber(s, 0)}))`],
    [depth > 0, () => truth`(getmetatable(${aTable(s, 0)}) == META)`],
    [depth > 0 && 2, () => truth`(${aCondition(s, depth - 1)} ${random.pick(["and", "or", "and not"])} ${aCondition(s, depth - 1)})`],
  ]);
}

export function anyValue(s, depth = 1) {
  const { random } = s;
  return random.choose([
    [4, () => aNumber(s, depth)],
    [2, () => aTable(s, depth)],
    [3, () => random.pick([...s.anything, ...s.anything, "nil", "false"])],
    [1, () => aCondition(s, depth)],
    [1, () => aString(s, depth)],
    [1, () => number`${aTable(s, 0)}.${field(s)}`],
  ]);
}

/** One or more expressions, of which the last may give any number of values. */
export function values(s, depth = 1) {
  const { random } = s;
  const last = random.choose([
    [4, () => anyValue(s, depth)],
    [s.hasVarargs && 5, () => number`...`],
    [depth > 0 && s.affordable(s.functions).length > 0 && 3, () => aCall(s, depth - 1)],
    [1, () => number`table.unpack(L, 1, ${random.pick(["2", "I % 3", "I // 40"])})`],
  ]);
  return separated([...Array.from({ length: random.below(3) }, () => anyValue(s, depth)), last], ", ");
}

/** A function of the program and its arguments. The caller has checked that one is affordable. */
export function callParts(s, depth) {
  const first = s.callee(s.functions);
  const varies = s.random.chance(20) && s.affordable(s.functions).length > 0;
  const callee = varies ? fixed`(${aCondition(s, 0)} and ${first} or ${s.callee(s.functions)})` : first;
  const more = s.random.chance(40) ? [", ", ...values(s, depth)] : [];
  return [callee, fixed`${aNumber(s, depth)}, ${aTable(s, depth + 1)}${more}`];
}

export function aCall(s, depth) {
  const [callee, args] = callParts(s, depth);
  return number`${callee}(${args})`;
}
