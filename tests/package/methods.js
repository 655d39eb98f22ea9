// Functions across a proxy: callbacks, statics and construction.

import { assert } from "chai";
import { failure, scenario } from "./support.js";

class Point {
  static origin = { x: 0 };

  constructor(x) {
    this.x = x;
  }

  static of(x) {
    return new this(x);
  }
}

class Pixel extends Point {}

export default {
  "a listener reads its event, and can be removed": scenario((lua) => {
    const target = new EventTarget();
    lua.set("target", lua.ref(target));
    lua.runSync(`seen = {}
      local function once(event) seen[#seen + 1] = event.type target:removeEventListener('ping', once) end
      target:addEventListener('ping', once)
      target:addEventListener('pong', {handleEvent = function(event) seen[#seen + 1] = event.target == target end})`);
    for (const type of ["ping", "ping", "pong"]) target.dispatchEvent(new Event(type));
    assert.deepEqual(lua.get("seen"), ["ping", true]);
  }),

  "a callback writes to the host's own objects": scenario((lua) => {
    const state = { rows: [{ n: 1 }, { n: 2 }] };
    lua.set("state", lua.ref(state));
    const source = `state.rows:forEach(function(row) row.n = row.n * 2 end)
      local function handler(row) row.seen = true end state.onRow = handler return state.onRow == handler`;
    assert.deepEqual(lua.runSync(source), [true]);
    state.onRow(state.rows[0]);
    assert.deepEqual(state.rows, [{ n: 2, seen: true }, { n: 4 }]);
  }),

  "a function has its statics and properties, and stays a function": scenario((lua) => {
    const helper = Object.assign(() => 1, { version: 3 });
    lua.set("host", lua.ref({ Date, Number, Pixel, helper, is: (value, type) => value instanceof type }));
    const source = `host.helper.version = host.helper.version + 1
      return host.Date.now() > 0, host:Number('3'), type(host.Date), host.Pixel.origin.x, host.Pixel:of(4).x,
        host.is(host.Pixel.of(1), host.Pixel), host.helper.absent`;
    assert.deepEqual(lua.runSync(source), [true, 3, "function", 0, 4, true, undefined]);
    assert.equal(helper.version, 4);
  }),

  "new constructs": scenario(async (lua) => {
    lua.set("host", lua.ref({ Date, plain: () => {} }));
    lua.set("Point", lua.ref(Point));
    const [time, x, point] = lua.runSync("return host.Date.new(5):getTime(), Point:new(2).x, Point.new(3)");
    assert.deepEqual([time, x, point], [5, 2, new Point(3)]);
    await failure(lua.run("host.plain.new()"), "runtime", /not a constructor/);
  }),

  "a function leads to no constructor, caller or other receiver": scenario(async (lua) => {
    lua.set("host", lua.ref({ Point, list: [] }));
    lua.set("plain", () => {});
    for (const key of ["constructor", "prototype", "__proto__", "call", "apply", "bind", "caller", "arguments"]) {
      for (const source of [`return host.Point.${key}`, `return host.list.push.${key}`, `host.Point.${key} = 1`]) {
        await failure(lua.run(source), "runtime", /cannot reach a function's/);
      }
    }
    await failure(lua.run("return plain.name"), "runtime", /attempt to index a function value \(global 'plain'\)/);
  }),
};
