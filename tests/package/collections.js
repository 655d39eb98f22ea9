// Collections that are shared live.

import { assert } from "chai";
import { failure, scenario } from "./support.js";

const VIEW = `local list, walked, stepped = ..., {}, {}
  for key, value in pairs(list()) do walked[#walked + 1] = key .. '=' .. value end
  for key, value in ipairs(list()) do stepped[#stepped + 1] = key .. '=' .. value end
  return table.concat(walked, ' '), table.concat(stepped, ' '), #list(), table.concat(list(), '+'), table.unpack(list())`;

function* letters() {
  yield* "xy";
}

const LISTS = {
  "an array": () => ["x", "y"],
  "a Set": () => new Set("xy"),
  "a Map from 1": () => new Map([[1, "x"], [2, "y"]]),
  "an iterator": () => new Map([["x", 0], ["y", 0]]).keys(),
  "a generator": letters,
  "an iterable": () => ({ [Symbol.iterator]: letters }),
  "an array-like": () => ({ 0: "x", 1: "y", length: 2 }),
  "a DOM list, where there is one": () => Object.assign(globalThis.document?.createElement("p") ?? { classList: ["x", "y"] }, { className: "x y" }).classList,
};

const reads = (make) =>
  scenario((lua) => {
    assert.deepEqual(lua.callSync(lua.load(VIEW), [() => lua.ref(make())]), ["1=x 2=y", "1=x 2=y", 2, "x+y", "x", "y"]);
  });

export default {
  ...Object.fromEntries(Object.entries(LISTS).map(([name, make]) => [`${name} reads as a list`, reads(make)])),

  "the table library changes a live array as it does a table": scenario((lua) => {
    const change = lua.load(`local t = ...
      table.insert(t, 4) table.insert(t, 1, 9) table.sort(t) table.move(t, 1, 5, 4)
      local removed = {table.remove(t), table.remove(t, 2), #t, table.concat(t, ' ')}
      while #t > 2 do table.remove(t, 1) end
      for key in pairs(t) do t[key] = nil end
      return removed, #t, table.remove(t), #t`);
    const list = [3, 1, 2];
    assert.deepEqual(lua.callSync(change, [lua.ref(list)]), lua.callSync(change, [[3, 1, 2]]));
    assert.deepEqual(list, []);
  }),

  "pairs leaves out what would be nil": scenario((lua) => {
    const count = lua.load("local n = 0 for _ in pairs(...) do n = n + 1 end return n");
    for (const holey of [[1, null, 3], { a: 1, b: undefined, c: false }, new Map([[null, 1], [1, 1], [2, 2]])]) {
      assert.equal(count(lua.ref(holey)), 2);
    }
  }),

  "a Map has its entries, and still its methods": scenario((lua) => {
    const key = {};
    const map = new Map([["tea", 2], [key, { size: 3 }], ["size", "shadowed"]]);
    lua.set("map", lua.ref(map));
    lua.set("key", lua.ref(key));
    const source = "map.cake = map.tea + 1 map.tea = nil return map[key].size, map.size, map:get('size'), map:has('cake'), map.constructor";
    assert.deepEqual(lua.runSync(source), [3, 3, "shadowed", true, undefined]);
    assert.deepEqual([...map.keys()], [key, "size", "cake"]);
  }),

  "a Set changes at its end, and says so elsewhere": scenario(async (lua) => {
    const set = new Set("ab");
    lua.set("set", lua.ref(set));
    assert.deepEqual(lua.runSync("table.insert(set, 'c') table.insert(set, 'd') return table.remove(set), set[1]"), ["d", "a"]);
    await failure(lua.run("table.remove(set, 1)"), "runtime", /a Set changes only at its end/);
    assert.deepEqual([...set], ["a", "b", "c"]);
  }),

  "an endless iterator can be walked, but not measured": scenario(async (lua) => {
    lua.set("ones", () => lua.ref({ next: () => ({ value: 1 }), [Symbol.iterator]() { return this; } }));
    assert.deepEqual(lua.runSync("for i in ipairs(ones()) do if i == 5 then return i end end"), [5]);
    await failure(lua.run("return #ones()"), "runtime", /more than \d+ items/);
    await failure(lua.run("return ones()[1e15]"), "runtime", /out of range/);
  }),
};
