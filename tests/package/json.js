// Conversion as JSON.

import { assert } from "chai";
import { json } from "trufa";
import { failure, scenario } from "./support.js";

const AS_JSON = { json: true };

export default {
  "a document comes back as it went": scenario((lua) => {
    const text = '{"a":null,"list":[null,1,[],{},null],"__proto__":{"b":[[]]},"n":-1.5}';
    assert.equal(JSON.stringify(lua.callSync(lua.load("return ..."), [JSON.parse(text)], AS_JSON)[0]), text);
  }),

  "a script tests for null, and makes it and empty arrays": scenario((lua) => {
    lua.set("json", json);
    lua.set("input", { gone: null, list: [1] }, AS_JSON);
    const source = "input.list[1] = nil return input.gone == json.null, tostring(json.null), input.list, {json.null, json.array(), {}}, nil";
    assert.deepEqual(lua.runSync(source, AS_JSON), [true, "null", [], [null, [], {}], null]);
    assert.deepEqual(lua.runSync("return {1, nil, 3}, {[100] = 1, x = 2}", AS_JSON), [[1, null, 3], { 100: 1, x: 2 }]);
    assert.deepEqual(lua.get("input", { live: true }).copy(AS_JSON), { gone: null, list: [] });
  }),

  "what JSON cannot hold is refused, with its place": scenario({ memoryLimit: 8 << 20 }, async (lua) => {
    for (const [value, message] of [
      ["{rows = {1, {f = print}}}", /a function, at value\.rows\[2\]\.f$/],
      ["{0/0}", /the number NaN/],
      ["math.maxinteger", /past 2\^53/],
      ["'\\255'", /not UTF-8/],
      ["{[true] = 1}", /a key that is neither/],
      ["{[100] = 1, ['100'] = 2}", /two keys/],
      ["coroutine.create(print)", /a coroutine/],
      ["(function() local t = {} t.t = t return t end)()", /contains itself/],
    ]) {
      await failure(lua.run(`return ${value}`, AS_JSON), "runtime", message);
    }
    await failure(lua.run("local t = {} for i = 1, 100 do t = {t, t} end return t", AS_JSON), "memory");
  }),
};
