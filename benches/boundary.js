// Calls between JavaScript and Lua, in both directions, beside wasmoon in the same process.

import { createLua } from "trufa";
import { LuaFactory } from "wasmoon";

const CALLS = 50_000;
const ROUNDS = 7;

const SOURCE = `
  function add(a, b) return a + b end
  function greet(name) return name .. "!" end
  function swap(point) return {x = point.y, y = point.x} end
  function numbers(n) local sum = 0 for i = 1, n do sum = host.add(sum, 1) end return sum end
  function strings(n) local sum = 0 for i = 1, n do sum = sum + #host.greet("") end return sum end
  function tables(n) local sum = 0 for i = 1, n do sum = sum + host.swap({x = 0, y = 1}).x end return sum end
  function methods(n) counter.count = 0 for i = 1, n do counter:add(1) end return counter.count end`;

/** @typedef {{ x: number, y: number }} Point */
const HOST = {
  add: (/** @type {number} */ a, /** @type {number} */ b) => a + b,
  greet: (/** @type {string} */ name) => `${name}!`,
  swap: (/** @type {Point} */ { x, y }) => ({ x: y, y: x }),
};

class Counter {
  count = 0;

  /** @param {number} amount */
  add(amount) {
    this.count += amount;
  }
}

/** @typedef {(name: string) => (...args: any[]) => any} Globals */

/** @returns {Promise<Globals>} */
async function startTrufa() {
  const lua = await createLua();
  lua.set("host", HOST);
  lua.set("counter", lua.ref(new Counter()));
  lua.runSync(SOURCE);
  return (name) => /** @type {any} */ (lua.get(name));
}

/** @returns {Promise<Globals>} */
async function startWasmoon() {
  const lua = await new LuaFactory().createEngine();
  // As plain globals, since wasmoon would make a proxy of the object and pay for each lookup.
  for (const [name, value] of Object.entries(HOST)) lua.global.set(`host_${name}`, value);
  lua.global.set("counter", new Counter());
  lua.doStringSync(`host = {add = host_add, greet = host_greet, swap = host_swap} ${SOURCE}`);
  return (name) => lua.global.get(name);
}

/**
 * @param {string} name
 * @param {(luaFunction: (...args: any[]) => any) => number} callOnce Gives 1.
 * @returns {(globals: Globals) => number}
 */
const intoLua = (name, callOnce) => (globals) => {
  const luaFunction = globals(name);
  let sum = 0;
  for (let call = 0; call < CALLS; call++) sum += callOnce(luaFunction);
  return sum;
};

/**
 * Each makes `CALLS` calls, and gives that number.
 * @type {Record<string, (globals: Globals) => number>}
 */
const CASES = {
  "JavaScript calls Lua: numbers": intoLua("add", (add) => add(0, 1)),
  "JavaScript calls Lua: a string": intoLua("greet", (greet) => greet("").length),
  "JavaScript calls Lua: an object": intoLua("swap", (swap) => swap({ x: 0, y: 1 }).x),
  "Lua calls JavaScript: numbers": (globals) => globals("numbers")(CALLS),
  "Lua calls JavaScript: a string": (globals) => globals("strings")(CALLS),
  "Lua calls JavaScript: a table": (globals) => globals("tables")(CALLS),
  "Lua calls a proxy's method": (globals) => globals("methods")(CALLS),
};

const engines = [await startTrufa(), await startWasmoon()];
console.log("| Call | Trufa, ns | wasmoon, ns | Speed-up |\n|---|--:|--:|--:|");
for (const [name, run] of Object.entries(CASES)) {
  const best = engines.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    engines.forEach((globals, index) => {
      const start = performance.now();
      if (run(globals) !== CALLS) throw new Error(`a wrong result in "${name}"`);
      best[index] = Math.min(best[index] ?? Infinity, ((performance.now() - start) * 1e6) / CALLS);
    });
  }
  const [trufa = 0, wasmoon = 0] = best;
  console.log(`| ${name} | ${trufa.toFixed(0)} | ${wasmoon.toFixed(0)} | ${(wasmoon / trufa).toFixed(1)}× |`);
}

const ITEMS = 100_000;
const PASSES = 500;
const SCALE = "local items, passes = ... for _ = 1, passes do for i = 1, #items do items[i] = items[i] * 0.5 + 1 end end";

/**
 * The nanoseconds that compiled Lua takes to read and write one item.
 * @param {(lua: import("trufa").Lua) => unknown} makeItems
 */
async function timeItem(makeItems) {
  const lua = await createLua();
  const [scale, items] = [lua.load(SCALE), makeItems(lua)];
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    scale(items, PASSES);
    best = Math.min(best, ((performance.now() - start) * 1e6) / (ITEMS * PASSES));
  }
  lua.close();
  return best;
}

const inTable = await timeItem((lua) => lua.runSync(`local t = {} for i = 1, ${ITEMS} do t[i] = 0.0 end return t`, { live: true })[0]);
const inBuffer = await timeItem((lua) => lua.buffer(Float64Array, ITEMS));
console.log(`\nAn item takes ${inBuffer.toFixed(2)} ns in a buffer, and ${inTable.toFixed(2)} ns in a table.`);
