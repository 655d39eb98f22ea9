// Numeric buffers.

import { assert } from "chai";
import { failure, hasCompiled, scenario } from "./support.js";

const TYPES = [Float64Array, Float32Array, Int32Array, Uint32Array, Uint8Array];
const INTEGERS = [0, 1, -1, 255, 256, 2 ** 31, -(2 ** 31) - 1, 2 ** 32 + 5, 2 ** 24 + 1, 2 ** 24 + 3];
const FLOATS = [-0, 0.1, -1 / 3, 1e-38, 1e-40, 1e-46, 3.4028235e38, 3.5e38, -1e300, Infinity, NaN, 1 + 2 ** -24, 1 + 3 * 2 ** -24];

/** Seeded floats of all sizes. */
function* spread(count) {
  for (let index = 1; index <= count; index++) yield Math.sin(index) * 2 ** ((index * 37) % 300 - 160);
}

const agrees = (engine) =>
  scenario({ engine }, (lua) => {
    const copy = lua.load("local from, to = ... local read = {} for i = 1, #from do to[i] = from[i] read[i] = to[i] end return read");
    for (const Type of [...TYPES, ...TYPES]) {
      const values = Type.name.startsWith("Float") ? [...spread(2000), ...FLOATS, ...INTEGERS] : INTEGERS;
      const buffer = lua.buffer(Type, values.length);
      const expected = [...Type.from(values)];
      assert.deepEqual(copy(values, buffer), expected, Type.name);
      assert.deepEqual([...buffer.array], expected, Type.name);
    }
  });

/** In slices, a short run may end before its loop is compiled. */
const COMPILING_AT_ONCE = { engine: { backgroundCompilation: false } };

export default {
  "each type stores as its typed array does, when interpreted": agrees({ jit: false }),
  "each type stores as its typed array does, when compiled": agrees({ stress: "compile" }),

  "compiled code sees what the host writes, also after memory has grown": scenario(COMPILING_AT_ONCE, async (lua, seen) => {
    const buffer = lua.buffer(Float64Array, 1000);
    lua.set("items", buffer);
    lua.set("bump", () => void (buffer.array[0] += 1));
    const source = "local sum = 0 for _ = 1, 500 do bump() for i = 1, #items do sum = sum + items[i] end end return sum";
    assert.deepEqual(await lua.run(source), [500 * 501 / 2]);
    assert.ok(hasCompiled(seen));
    const { byteLength } = buffer.array.buffer;
    lua.runSync(`local text = ('x'):rep(${byteLength})`);
    assert.isAbove(buffer.array.buffer.byteLength, byteLength);
    buffer.array[999] = 2;
    assert.deepEqual(lua.runSync("return items[1], items[1000]"), [500, 2]);
    assert.equal(lua.get("items"), buffer);
  }),

  "it works as a list, and refuses what it cannot hold": scenario(async (lua) => {
    const buffer = lua.buffer(Int32Array, 3);
    buffer.array.set([3, 1, 2]);
    lua.set("b", buffer);
    const source = `table.sort(b) local sum = 0
      for i, x in ipairs(b) do sum = sum + i * x end for i, x in pairs(b) do sum = sum + i * x end
      b[2.0] = 7.0 return table.concat(b, ' '), sum, b[0], b[4], b.x`;
    assert.deepEqual(lua.runSync(source), ["1 7 3", 28, undefined, undefined, undefined]);
    await failure(lua.run("b[4] = 1", { name: "a.lua" }), "runtime", /^a.lua:1: a buffer's index must be from 1 to 3$/);
    await failure(lua.run("b[1] = 0.5"), "runtime", /no integer representation/);
    await failure(lua.run("b[1] = 'x'"), "runtime", /cannot hold a string value/);
    assert.throws(() => lua.buffer(Int16Array, 1), TypeError, /one of Float64Array/);
    assert.throws(() => lua.buffer(Uint8Array, -1), RangeError);
  }),

  "it counts against the limit until it is released, and then no view is left": scenario({ memoryLimit: 8 << 20 }, async (lua) => {
    const buffer = lua.buffer(Float32Array, 1.5e6);
    await failure(() => lua.buffer(Float32Array, 1.5e6), "memory");
    const part = buffer.array.subarray(1, 5);
    buffer.release();
    assert.lengthOf(part, 0);
    assert.throws(() => buffer.array, TypeError, /released/);
    const { array } = lua.buffer(Float32Array, 1.5e6);
    lua.close();
    assert.lengthOf(array, 0);
  }),
};
