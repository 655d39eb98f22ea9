// Compiling in slices, by a clock that the scenario controls.

import { assert } from "chai";
import { later, scenario } from "./support.js";

const ROUNDS = 20;
const SOURCE = `function mix(x) ${"x = (x * 3 + 1) % 1000 ".repeat(ROUNDS)} return x end`;

function mix(x) {
  for (let round = 0; round < ROUNDS; round++) x = (x * 3 + 1) % 1000;
  return x;
}

const THRESHOLD = 50;

/** A scenario in which `mix` has just become hot, and each reading of the clock takes `tick` milliseconds. */
function onceHot(tick, body) {
  return scenario({ engine: { compilationThreshold: THRESHOLD, compileOnly: "mix" } }, async (lua, { events }) => {
    const count = (name) => events.filter(({ event }) => event === name).length;
    const outcomes = () => ({ queued: count("opt queued"), failed: count("opt fail"), done: count("opt done") });
    let time = performance.now();
    performance.now = () => (time += tick);
    try {
      makeHot(lua);
      await body(lua, outcomes);
    } finally {
      delete performance.now;
    }
  });
}

function makeHot(lua) {
  lua.runSync(SOURCE);
  for (let x = 0; x < THRESHOLD; x++) lua.callSync("mix", [x]);
}

async function idle() {
  for (let turn = 0; turn < 100; turn++) await later();
}

const NOTHING = { queued: 0, failed: 0, done: 0 };
const COMPILED_ONCE = { queued: 1, failed: 0, done: 1 };
/** The recorder reads the clock at each node, so `mix` then takes it 15 ms. */
const SLOW = 0.25;

export default {
  "a quick recording ends within the call": onceHot(0, (_, outcomes) => assert.deepEqual(outcomes(), COMPILED_ONCE)),

  "a slow recording is spread over short calls": onceHot(SLOW, (lua, outcomes) => {
    // Its loop comes to a poll, where the compiler gets its share.
    const [frame] = lua.runSync("return function(x) for _ = 1, 2e4 do end return mix(x) end");
    frame(0);
    assert.deepEqual(outcomes(), NOTHING);
    for (let x = 0; x < 300; x++) assert.equal(frame(x), mix(x));
    assert.deepEqual(outcomes(), COMPILED_ONCE);
  }),

  "a slow recording ends in a long call": onceHot(SLOW, (lua, outcomes) => {
    assert.deepEqual(outcomes(), NOTHING);
    lua.runSync("for _ = 1, 1e7 do end");
    assert.deepEqual(outcomes(), COMPILED_ONCE);
  }),

  "a slow recording ends between calls": onceHot(SLOW, async (lua, outcomes) => {
    assert.deepEqual(outcomes(), NOTHING);
    await idle();
    assert.deepEqual(outcomes(), COMPILED_ONCE);
    assert.deepEqual(lua.callSync("mix", [7]), [mix(7)]);
  }),

  "a function may die while its recording waits": onceHot(SLOW, async (lua, outcomes) => {
    lua.runSync("mix = nil collectgarbage() collectgarbage()");
    await idle();
    assert.deepEqual(outcomes(), NOTHING);
    makeHot(lua);
    await idle();
    assert.deepEqual(outcomes(), COMPILED_ONCE);
  }),
};
