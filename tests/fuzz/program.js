// A program that ends, gets hot, and then breaks its speculations. `driver.lua` gives it `H`.

import * as e from "./expressions.js";
import { chooseFeatures, needsCensus } from "./features.js";
import { Random } from "./random.js";
import { ROUNDS, Scope } from "./scope.js";
import { statementsIn, upset } from "./statements.js";
import { fixed, separated, statement } from "./text.js";

const PRELUDE = `local U, T2 = 1, {1, 2, y = 2}
I, G, W, S, T1, L, Q, BASE, KEYS = 0, 1, 2, "abc", {x = 1}, {4, 5, 6}, {}, {z = 5}, {"x", "y", "z", "w"}
META, CLOSER = {__index = BASE}, setmetatable({}, {__close = function(_, e) H(type(e)) end})
local function N(v) return type(v) == "number" and v or 2 end
local function HALL(...) H(select("#", ...)) H((...)) H((select(2, nil, nil, ...))) H((select(-1, nil, ...))) end
local function pause(v) if coroutine.isyieldable() then H(coroutine.yield(v)) end end
local function peek(index) local name, v = debug.getlocal(2, index) return name and name:match("^%a") and v end
local function bounded(step) local left = 3 return function() left = left - 1 return left >= 0 and step() or nil end end
local function cell(v) return {get = function() return v end, set = function(w) v = w end, box = {x = v}} end
local A, V = setmetatable({}, {__index = {m = function() return 5 end}}), {}
local B = setmetatable({}, A)
A.__index, B.__index, CELL = A, B, cell(1)
function A:m(v) return self.v + v end function A:n(v) return v - self.v end function B:m() return self.v * 2 end
local function object(v) return setmetatable({v = v}, I % 5 == 0 and B or A) end
local function vector(x) return setmetatable({x = x}, V) end
function V.__add(v, w) return vector(v.x + (type(w) == "table" and w.x or w)) end
function V.__concat(v, n) return vector(v.x * n) end function V.__call(v, n) return v.x - n end
function V.__lt(v, w) return v.x < w.x end function V.__le(v, w) return v.x <= w.x end
`;

/**
 * Between rounds, no frame holds a dead temporary, so a full collection leaves just what is reachable. A suspended
 * coroutine may hold some, so it ends first. What a finalizer brings back takes a second collection.
 */
const CENSUS = `local CENSUS = {}
local function census() if JOB then coroutine.close(JOB) end JOB = nil
  collectgarbage() if CENSUS.finalized then CENSUS.finalized() collectgarbage() end
  if CENSUS.cleared then CENSUS.cleared() end end
`;

function aFunction(outer, name) {
  const { random } = outer;
  const s = outer.body({ hasVarargs: random.chance(30) });
  const body = statementsIn(s, 2, random.between(2, 5));
  const results = random.choose([
    [3, () => e.aNumber(s)],
    [2, () => e.values(s)],
    [s.affordable(s.functions).length > 0 && 3, () => e.aCall(s, 1)],
  ]);
  outer.functions = [...outer.functions, { name, cost: s.total.cost + 1 }];
  const head = `${random.chance(50) ? "local " : ""}function ${name}(a, t${s.hasVarargs ? ", ..." : ""})`;
  return fixed`${head}\n${body}\nreturn ${results}\nend\n`;
}

export function generate(seed, dialect) {
  const random = new Random(seed);
  const features = chooseFeatures(random, seed, dialect);
  const s = new Scope(random, features, dialect);
  const functions = Array.from({ length: random.between(1, 3) }, (_, index) => aFunction(s, `f${index + 1}`));
  const late = s.lateRound();
  const a = random.pick(["i % 10", "i", "i / 2", `i > ${late} and i / 4 or i`]);
  const t = random.pick(["T1", "{x = i}", "i % 3 == 0 and T2 or {x = i}", `i > ${late} and T1 or {i, x = 1}`, "setmetatable({}, META)"]);
  const upsets = separated(Array.from({ length: random.below(3) }, () => upset(s)), "\n");
  const start = random.pick(["main()", "local step = coroutine.wrap(main) repeat local v = step(1) H(v) until v == main"]);
  const hasCensus = needsCensus(features);
  const preludes = [PRELUDE, hasCensus ? CENSUS : "", ...features.map((feature) => feature.prelude)];
  const census = hasCensus ? statement`if i == ${s.lateRound()} or i == ${ROUNDS} then census() end` : "";
  return fixed`${preludes}${functions}local function main() for i = 1, ${ROUNDS} do I = i
${upsets}
${statement`round(pcall(f${functions.length}, ${a}, ${t}, i))`}
${statement`inspect(KEPT, T1, T2, T1.o, T2.o, CELL.box, U, G, i % 8 == 0 and LATER)`}
${census}
end return main end
${start}
`;
}
