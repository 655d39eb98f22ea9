// Memory stays flat. `watchMemories` sees what the package's Wasm instances hold.

import { assert } from "chai";
import { createLua } from "trufa";
import { COLLECTIONS, HEAP_SIZE, needing } from "./needs.js";
import { HOT_LOOP, later, scenario } from "./support.js";

/** The pauses let the host's other threads, which a busy machine delays, finish with what has been dropped. */
async function collect() {
  for (let round = 0; round < 4; round++) await later(await globalThis.gc(), 100);
}

/** Gives `body` a way to make engines on instances of their own, and to measure those that are not garbage. */
async function watchMemories(body, wasmBytes) {
  const { instantiate } = WebAssembly;
  const memories = [];
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    memories.push(new WeakRef(instance.exports.memory));
    return instance;
  };
  const measure = async () => {
    await collect();
    const js = globalThis.process?.memoryUsage().heapUsed ?? performance.memory.usedJSHeapSize;
    return memories.reduce((sum, memory) => sum + (memory.deref()?.buffer.byteLength ?? 0), js);
  };
  try {
    const wasm = await WebAssembly.compile(wasmBytes);
    await body((options) => createLua({ wasm, ...options }), measure);
  } finally {
    WebAssembly.instantiate = instantiate;
  }
}

/** What the last nine tenths of the rounds add, which is nothing but the collectors' slack. */
async function checkFlat(rounds, round, measure, slack) {
  for (let index = 0; index < rounds / 10; index++) await round(index);
  const before = await measure();
  for (let index = rounds / 10; index < rounds; index++) await round(index);
  assert.isBelow((await measure()) - before, slack);
}

async function checkDroppedHandles(lua) {
  await lua.run("alive = setmetatable({}, {__mode = 'k'}) function make() local f = function() end alive[f] = true return f end");
  for (let index = 0; index < 1000; index++) lua.callSync("make");
  const count = () => lua.runSync("collectgarbage() local n = 0 for _ in pairs(alive) do n = n + 1 end return n")[0];
  assert.equal(count(), 1000);
  await collect();
  assert.isBelow(count(), 10);
}

export default {
  "100,000 runs on one engine leave memory flat": needing([COLLECTIONS, HEAP_SIZE], ({ wasmBytes }) =>
    watchMemories(async (create, measure) => {
      const lua = await create();
      const round = async (index) => {
        lua.set("host", () => index);
        const [number, table] = await lua.run(`return host(), {name = 'run ${index}'}`);
        assert.ok(number === index && table.name === `run ${index}`);
      };
      await checkFlat(100_000, round, measure, 4 << 20);
      lua.close();
    }, wasmBytes)),

  "handles that JavaScript drops free their values": needing([COLLECTIONS], scenario(checkDroppedHandles)),

  "an engine that is collected just after its handles does not stop the freeing of others'": needing([COLLECTIONS], async () => {
    const kept = [];
    await createLua().then((lua) => {
      kept.push(lua);
      lua.runSync("return function() end");
      lua.close();
    });
    await later(undefined, 50);
    // No task runs between these collections.
    const first = globalThis.gc();
    kept.length = 0;
    await Promise.all([first, globalThis.gc(), globalThis.gc()]);
    await scenario(checkDroppedHandles)();
  }),

  "1,000 engines created and closed leave memory flat": needing([COLLECTIONS, HEAP_SIZE], ({ wasmBytes }) =>
    watchMemories(async (create, measure) => {
      let compiled = 0;
      const round = async () => {
        const lua = await create({ onEvent: ({ event }) => (compiled += event === "opt done") });
        lua.set("host", lua.ref({ engine: lua }));
        await lua.run(HOT_LOOP.replace("3e6", "3e4"));
        lua.close();
      };
      await checkFlat(1000, round, measure, 4 << 20);
      assert.isAtLeast(compiled, 1000);
    }, wasmBytes)),
};
