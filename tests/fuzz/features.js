// Parts of Lua that only some programs use. Each has Lua text for the start of a program, and choices of
// statements. They record only what the language fixes: never when the collector ran, how deep a stack
// got, or what a count hook counted. `used`, of `driver.lua`, notes that a feature really ran.

import * as e from "./expressions.js";
import { lua55 } from "./lua55.js";
import { fixed, statement } from "./text.js";

/** The names that programs give to `used`. */
export function usesIn(dialect) {
  return ["__gc", "__mode", "__close", "hooks", "coroutines", "metamethods", "overflow", ...(dialect === "5.5" ? ["5.5"] : [])];
}

/** The body of a function that runs once where it is written, with its number `parameter`. */
function inlineBody(s, block, parameter) {
  const inner = s.inner({ hasVarargs: false, next: undefined });
  if (parameter) inner.numbers.push(parameter);
  return fixed`\n${block(inner)}\nreturn ${e.aNumber(inner, 1)}\n`;
}

/** Finalizers run at any time, so they touch only sums, which `census` reads. No other table holds a mortal. */
const finalizers = {
  prelude: `local MORTAL, ALIVE, RISEN = {}, 0, {}
function MORTAL.__gc(m) used("__gc") ALIVE = ALIVE - m.id m.deaths = m.deaths + 1 if m.rises then RISEN[m] = true end end
local function mortal(m) m.id, m.deaths = I * 7 + 1, 0 ALIVE = ALIVE + m.id return setmetatable(m, MORTAL) end
function CENSUS.finalized() local sum = 0 for m in pairs(RISEN) do sum = sum + m.deaths + #type(m.o) + #m.rises[1] end
  H(ALIVE) H(sum) H(PET and PET.deaths) RISEN = {} end
`,
  statements(s, block) {
    const mortal = () => fixed`mortal({x = ${e.aNumber(s, 1)}, o = ${e.aTable(s, 1)}${s.random.pick(["", "", ", rises = {S .. I}"])}})`;
    return [
      [2, () => statement`H(${mortal()}.x)`],
      [3, () => statement`do local held = ${mortal()}\n${block(s)}\nH(held.deaths) H(held.o.x) end`],
      [1, () => statement`if ${e.aCondition(s)} then PET = ${mortal()} end`],
      [1, () => statement`do local held = ${mortal()} if I == ${s.lateRound()} then collectgarbage() end H(held.deaths) end`],
    ];
  },
};

/** An entry is read only while it is reachable, or after a full collection. */
const weakTables = {
  prelude: `local WEAK_VALUES = {__mode = "v"}
local CACHE, NOTES, LINKS = setmetatable({}, WEAK_VALUES), setmetatable({}, {__mode = "k"}), setmetatable({}, {__mode = "kv"})
DEFAULTS = {x = 1, y = 2}
local HEIR = setmetatable({}, setmetatable({__index = DEFAULTS, __newindex = DEFAULTS}, WEAK_VALUES))
local function size(t) local count = 0 for _ in pairs(t) do count = count + 1 end return count end
function CENSUS.cleared() H(size(CACHE)) H(size(NOTES)) H(size(LINKS)) end
`,
  statements(s, block) {
    const { random } = s;
    const holding = (store, check) => statement`do local held = ${e.aTable(s, 2)} used("__mode") ${store}\n${block(s)}\nH(${check}) end`;
    const place = () => random.pick([".x", "[1]", "[I % 3 + 1]", "[KEYS[2]]"]);
    const at = place();
    return [
      [3, () => holding(`CACHE${at} = held`, `CACHE${at} == held`)],
      [2, () => holding(fixed`NOTES[held] = {owner = held, x = ${e.aNumber(s, 1)}}`, "NOTES[held].x")],
      [1, () => holding("do local link = {} NOTES[held], NOTES[link] = {link = link, x = I}, {I} end", "NOTES[NOTES[held].link or held][1]")],
      [1, () => holding("LINKS[held], LINKS[{}] = held, held", "LINKS[held] == held")],
      [2, () => statement`do local weak = ${random.pick(["setmetatable({}, WEAK_VALUES)", "{}"])} weak${at} = {I} setmetatable(weak, WEAK_VALUES)
        if I == ${s.lateRound()} then used("__mode") collectgarbage() H(weak${at}) end end`],
      [2, () => statement`H(HEIR.${e.field(s)}) ${random.pick(["", "HEIR.z = I"])}
        if I == ${s.lateRound()} then used("__mode") DEFAULTS = nil collectgarbage() end H(HEIR.x)`],
    ];
  },
};

/** Loops that make garbage until the collector has run. The driver's `patience` lets a program wait once. */
const waits = {
  prelude: "",
  statements(s) {
    const [use, start, isOver] = s.random.pick([
      ["__mode", `local weak = setmetatable({{}}, {__mode = "v"})`, "not weak[1]"],
      ["__gc", "local done = false setmetatable({}, {__gc = function() done = true end})", "done"],
    ]);
    const garbage = s.random.pick(["{}", "{turn}", "{x = turn}", "function() return turn end", "S .. turn"]);
    const loop = `for turn = 1, turns do if ${isOver} then break end local garbage = ${garbage} end`;
    return [[1, () => statement`do local turns = patience(${s.lateRound()}, 5000000) or 2 ${start} ${loop}
      if turns > 2 then used("${use}") H(${isOver}) end end`]];
  },
};

const closing = {
  prelude: `local function closer(close) used("__close") return setmetatable({}, {__close = close}) end
local function upto(last) return function(_, i) if i < last then return i + 1 end end end
`,
  statements(s, block) {
    const closer = () => fixed`closer(function(_, problem) H(problem)${inlineBody(s, block)}end)`;
    const loopScope = () => s.inner({ next: undefined, repeats: s.repeats * 2 });
    return [
      [3, () => statement`do local first <close> = ${closer()}\n${block(s)}\nend`],
      [1, () => statement`do local first <close> = ${closer()}\nlocal second <close> = ${e.aCondition(s, 0)} and ${closer()}\n${block(s)}\nend`],
      // Lua 5.4.4 forgets to close if the `break` also leaves a captured variable, so the body is a block of its own.
      // The header is on one line, as the language leaves open which of several a line hook sees.
      [2, () => statement`do local last = ${closer()}\nfor turn in upto(2), nil, 0, last do do\n${block(loopScope())}\nend if ${e.aCondition(s, 0)} then break end\nend end`],
      [2, () => statement`HALL(pcall(function() local first <close> = ${closer()}\nif ${e.aCondition(s)} then error(${e.anyValue(s, 0)}) end\nreturn ${e.values(s.inner({ hasVarargs: false }))}\nend))`],
    ];
  },
};

/** The driver's `trace` records events until its count is spent. */
const hooks = {
  prelude: "",
  statements(s, block) {
    const { random } = s;
    const when = () => random.pick([`I == ${s.lateRound()}`, `I == ${s.lateRound()}`, `I % 16 == ${random.below(16)}`]);
    const trace = () => `trace("${random.pick(["l", "l", "c", "r", "cr", "crl"])}", ${random.between(4, 40)})`;
    return [
      [4, () => statement`if ${when()} then ${trace()} end\n${block(s)}`],
      [2, () => statement`if ${when()} then ${trace()} end\nif ${random.pick(["false", "nil", "true", "1"])} then\n${block(s)}\nelse\n${block(s)}\nend`],
      [1, () => statement`do if ${when()} then used("hooks") debug.sethook(function() debug.getlocal(2, 1) end, "", ${random.between(1, 9)}) end\n${block(s)}\ndebug.sethook() end`],
      [1, () => statement`HALL(pcall(function() local last = 3
        if ${when()} then used("hooks") last = math.huge debug.sethook(function() debug.sethook() error("stopped", 0) end, "", 100) end
        for _ = 1, last do end end))`],
    ];
  },
};

/** `JOB` lives from round to round, so its loop is compiled while it is suspended in there. */
const coroutines = {
  prelude: `local function resume(co, ...) used("coroutines") HALL(coroutine.resume(co, ...)) H(coroutine.status(co)) end
local function spy(co, level) if debug.getinfo(co, level, "l") then local name, v = debug.getlocal(co, level, 1) H(name and name:match("^%a") and v) end end
`,
  statements(s, block) {
    const { random } = s;
    const parameter = s.fresh("p");
    const steps = () => {
      const inner = s.inner({ hasVarargs: false, next: undefined });
      inner.numbers.push(parameter);
      const guard = random.pick(["", "", "local guard <close> = CLOSER"]);
      return fixed`${guard}\n${block(inner)}\n${parameter} = N(coroutine.yield(${e.values(inner)}))\n${block(inner)}`;
    };
    const ending = () => random.pick(["resume(co)", "resume(co, I) resume(co)", "HALL(coroutine.close(co))", "spy(co, 1) resume(co, a)", ""]);
    return [
      [3, () => statement`do local co = coroutine.create(function(${parameter}) ${steps()}\nend)\nresume(co, ${e.aNumber(s, 1)})\n${block(s)}\n${ending()} end`],
      [3, () => statement`if not JOB or coroutine.status(JOB) == "dead" then JOB = coroutine.create(function(${parameter}) while true do ${steps()}\nend end) end
        resume(JOB, ${e.aNumber(s, 1)}) ${random.pick(["", "", `if I == ${s.lateRound()} and coroutine.status(JOB) == "suspended" then spy(JOB, 1) HALL(coroutine.close(JOB)) end`])}`],
      [s.affordable(s.functions).length > 0 && 3, () => {
        const [callee, args] = e.callParts(s, 1);
        return statement`do local co = coroutine.create(${callee}) resume(co, ${args}) ${ending()} end`;
      }],
    ];
  },
};

/** For each event, statements that raise it on the objects `o` and `twin`, and leave its result in `r`. */
const OPERATIONS = {
  __index: ["r = o.x", "r = o[1]", "r = o[KEYS[2]]"],
  __newindex: ["o.x = 1", "o[1] = 1"],
  __concat: ["r = o .. 'x'", "r = o .. twin", "r = o .. 1 .. 'y'"],
  __add: ["r = o + 1", "r = o + twin"],
  __mod: ["r = o % 2.5"],
  __band: ["r = o & 1"],
  __unm: ["r = -o"],
  __bnot: ["r = ~o"],
  __len: ["r = #o"],
  __eq: ["r = o == twin", "r = o ~= twin"],
  __lt: ["r = o < twin", "r = 1 > o"],
  __le: ["r = o <= twin"],
  __call: ["r = o(1)"],
  __close: ["do local closing <close> = o end"],
};
const EVENTS = Object.keys(OPERATIONS);

/** Metamethods that do whatever other code does: yield, fail, or break a speculation. */
const metamethods = {
  prelude: "",
  statements(s, block) {
    const event = s.random.pick(EVENTS);
    return [[1, () => statement`do local meta = {${event} = function()${inlineBody(s, block)}end}
      local o, twin, r = setmetatable({}, meta), setmetatable({}, meta) used("metamethods") ${s.random.pick(OPERATIONS[event])} H(r) end`]];
  },
};

/**
 * A ring of metamethods, each of which raises the next one's event while `FUEL` lasts. If `overflows`,
 * the fuel is endless once, when the ring is hot.
 */
function recursion(random, overflows) {
  const ring = [...new Set(Array.from({ length: random.pick([1, 1, 2, 3]) }, () => random.pick(EVENTS)))];
  const raise = (index) => random.pick(OPERATIONS[ring[index % ring.length]]);
  const link = (event, index) => `local function again${index}(o) if FUEL == 0 then return 1 end FUEL = FUEL - 1
  local r ${raise(index + 1)} return r end RING.${event} = again${index}\n`;
  return {
    // The objects differ, or else `==` would not ask `__eq`.
    prelude: `local RING, FUEL = {}, 0\nlocal DEEP, twin = setmetatable({}, RING), setmetatable({}, RING)\n${ring.map(link).join("")}`,
    statements(s) {
      const fuel = `${overflows ? `patience(${s.lateRound()}, -1) or ` : ""}I % 4`;
      const dive = `local o, r = DEEP FUEL = ${fuel} used("metamethods") ${raise(0)} H(r) H(FUEL)`;
      s.spend(3);
      return [
        [1, () => statement`do ${dive} end`],
        [1, () => statement`HALL(pcall(function() ${dive} end))`],
        [1, () => statement`HALL(coroutine.resume(coroutine.create(function() ${dive} end)))`],
      ];
    },
  };
}

/** An overflow costs as much as ten programs. Spacing them evenly puts one in every short run. */
const SEEDS_PER_OVERFLOW = 128;

/** The features of one program. */
export function chooseFeatures(random, seed, dialect) {
  const overflows = seed % SEEDS_PER_OVERFLOW === 0;
  const chances = [
    // A finalizer that starts on a full stack fails, so a program that overflows has none.
    [overflows ? 0 : 12, finalizers],
    [12, weakTables],
    [overflows ? 0 : 1, waits],
    [12, closing],
    [12, hooks],
    [12, coroutines],
    [8, metamethods],
    [overflows ? 100 : 8, recursion(random, overflows)],
    ...(dialect === "5.5" ? [[75, lua55]] : []),
  ];
  return chances.filter(([percent]) => random.chance(percent)).map(([, feature]) => feature);
}

/** A statement of one of the program's features. `block` makes the statements within it. */
export function featureStatement(s, block) {
  s.spend(2);
  return s.random.choose(s.random.pick(s.features).statements(s, block));
}

/** Whether the program has to count what the collector has left. */
export const needsCensus = (features) => features.includes(finalizers) || features.includes(weakTables);
