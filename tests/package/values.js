// Values cross without loss.

import { assert } from "chai";
import { multiple } from "trufa";
import { scenario, thrownBy } from "./support.js";

const double = (number) => number * 2;
const echo = (lua, ...values) => lua.callSync(lua.load("return ..."), values);

export default {
  "null and undefined are nil": scenario((lua) => {
    assert.deepEqual(lua.callSync(lua.load("return select('#', ...), type((...)), (select(2, ...))"), [null, undefined]), [
      2,
      "nil",
      undefined,
    ]);
    lua.set("x", 1);
    lua.set("x", null);
    assert.deepEqual(lua.runSync("return x == nil"), [true]);
  }),

  "whole numbers are integers, and others keep every bit": scenario((lua) => {
    const numbers = [0, -7, 2 ** 53, -0, 0.1, 2 ** 53 + 2, 1e300, Infinity, NaN];
    assert.deepEqual(echo(lua, ...numbers), numbers);
    const types = numbers.map((number) => lua.callSync(lua.load("return math.type(...)"), [number])[0]);
    assert.deepEqual(types, [...Array(3).fill("integer"), ...Array(6).fill("float")]);
  }),

  "integers past 2^53 are BigInt": scenario((lua) => {
    assert.deepEqual(lua.runSync("return (1 << 53) + 1, math.mininteger, 1 << 53"), [2n ** 53n + 1n, -(2n ** 63n), 2 ** 53]);
    assert.deepEqual(echo(lua, 2n ** 63n - 1n, 5n), [2n ** 63n - 1n, 5]);
    assert.throws(() => lua.set("x", 2n ** 63n), RangeError, /64-bit/);
  }),

  "strings that are not UTF-8 are bytes": scenario((lua) => {
    const texts = ["", "a\0b", "é😀", "\ufeffmarked", "x".repeat(100_000)];
    assert.deepEqual(echo(lua, ...texts), texts);
    const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
    assert.deepEqual(echo(lua, bytes), [bytes]);
    assert.deepEqual(lua.callSync(lua.load("return #..., (...):byte(256)"), [bytes]), [256, 255]);
    assert.throws(() => lua.set("x", "\ud800"), TypeError, /lone surrogate/);
  }),

  "objects and arrays are real tables": scenario((lua) => {
    lua.set("data", { list: [10, 20, 30], nested: { flag: true } });
    const source = "return type(data), getmetatable(data), #data.list, data.list[1], table.concat(data.list, '+'), next(data.nested)";
    assert.deepEqual(lua.runSync(source), ["table", undefined, 3, 10, "10+20+30", "flag", true]);
    assert.deepEqual(lua.runSync("return {1, {a = 'b'}}, {}"), [[1, { a: "b" }], {}]);
  }),

  "collections come back as they went": scenario((lua) => {
    const key = { id: 1 };
    const values = [[], {}, [1, undefined, 3], [undefined], { 1: "text key" }, new Map([[1.5, "a"], [key, [key]], [true, 0]])];
    assert.deepEqual(echo(lua, ...values), values);
    assert.deepEqual(lua.runSync("return {1, x = 2}, {[100] = 1}"), [new Map([[1, 1], ["x", 2]]), new Map([[100, 1]])]);
    assert.deepEqual(echo(lua, new Float64Array([1.5, 2])), [[1.5, 2]]);
  }),

  "cycles and sharing are kept, at any depth": scenario((lua) => {
    const ring = { shared: [] };
    ring.self = ring;
    assert.deepEqual(lua.callSync(lua.load("local a, b = ... return a.self == a, a.shared == b"), [ring, ring.shared]), [true, true]);
    const [copy, shared] = echo(lua, ring, ring.shared);
    assert.ok(copy.self === copy && copy.shared === shared && copy !== ring);
    let chain = {};
    for (let depth = 0; depth < 100_000; depth++) chain = { next: chain };
    let depth = 0;
    for (let [link] = echo(lua, chain); link.next; link = link.next) depth++;
    assert.equal(depth, 100_000);
  }),

  "a key named __proto__ stays data": scenario((lua) => {
    const [object] = lua.runSync("return {__proto__ = {polluted = true}, constructor = 1}");
    assert.equal(Object.getPrototypeOf(object), Object.prototype);
    assert.deepEqual(Object.entries(object), [["__proto__", { polluted: true }], ["constructor", 1]]);
    assert.deepEqual(lua.callSync(lua.load("return (...).__proto__.polluted"), [object]), [true]);
    assert.isUndefined({}.polluted);
  }),

  "functions cross both ways, and stay themselves": scenario((lua) => {
    lua.set("host", { double, again: double, pair: () => multiple(1, "b"), list: () => [1, 2] });
    assert.deepEqual(lua.runSync("return type(host.double), host.double == host.again, host.double(4), #host.list(), host.pair()"), [
      "function", true, 8, 2, 1, "b",
    ]);
    assert.equal(lua.get("host").double, double);
    lua.runSync("function add(a, b) return a + b, 'more' end");
    const add = lua.get("add");
    assert.equal(add, lua.get("add"));
    assert.deepEqual([add(1, 2), lua.callSync(add, [1, 2]), lua.callSync("add", [3, 4])], [3, [3, "more"], [7, "more"]]);
    assert.deepEqual(lua.callSync(lua.load("return ... == add"), [add]), [true]);
  }),

  "an instance of a class passes through untouched": scenario(async (lua) => {
    const date = new Date(0);
    assert.equal(echo(lua, date)[0], date);
    assert.match((await thrownBy(lua.call(lua.load("return (...).getTime"), [date]))).message, /lua\.ref/);
    assert.throws(() => lua.set("x", Symbol("tag")), TypeError, /Symbol\(tag\)/);
  }),

  "values survive collections as they cross": scenario({ engine: { stress: "gc" } }, (lua) => {
    const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, name: `row ${id}`.repeat(9), tags: [id, [String(id)]] }));
    lua.set("pass", (value) => (lua.runSync("collectgarbage()"), value));
    assert.deepEqual(lua.callSync(lua.load("return pass(...)"), [rows]), [rows]);
  }),

  "a host's write reaches code that took a global for constant": scenario((lua, { events }) => {
    lua.set("factor", 2);
    lua.runSync("function scaled() local sum = 0 for i = 1, 100 do sum = sum + factor end return sum end");
    for (let round = 0; round < 500; round++) assert.deepEqual(lua.callSync("scaled"), [200]);
    lua.set("factor", 3);
    assert.deepEqual(lua.callSync("scaled"), [300]);
    assert.ok(events.some(({ cause }) => cause?.kind === "assumption broken"));
  }),
};
