// What goes wrong around a script leaves it with Lua's answer.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { describeOnEachHost } from "./support/engine.js";

describeOnEachHost("faults", ({ spawn }) => {
  for (const [ending, code] of [["", 0], ["os.exit(3)", 3], ["os.exit(4, true)", 4], ["error(nil)", 1]]) {
    test(`ending with compilations in flight is clean: ${ending || "the script's end"}`, () => {
      const source = `local body = ('x = (x + t.a) % 1000 t.a = x '):rep(40)
        for i = 1, 20 do local f = load('local t, x = ... ' .. body) for j = 1, 30 do f({a = j}, i) end end
        io.write('done') ${ending}`;
      const { status, stdout, stderr } = spawn(["--compilation-threshold=20", "--trace-compilation-details", "-e", source]);
      assert.match(stderr, /opt queued/);
      assert.doesNotMatch(stderr, /panic|opt fail/);
      assert.deepEqual([status, stdout], [code, "done"]);
    });
  }

  test("a full disk is reported as Lua reports it", { skip: !fs.existsSync("/dev/full") }, () => {
    const source = `local function open() return assert(io.open('/dev/full', 'w')) end
      print(open():write(('x'):rep(1e6))) print(open():write('x'):flush()) print(open():write('x'):close())`;
    assert.equal(spawn(["-e", source]).stdout, "nil\tNo space left on device\t28\n".repeat(3));
  });

  test("a compilation that fails leaves its function interpreted, and right", () => {
    const source = "local sum = 0 for i = 1, 1e5 do sum = sum + i % 7 end print(sum)";
    const { status, stdout, stderr } = spawn(["--graph-max-nodes=10", "--background-compilation=false", "--stats", "-e", source]);
    assert.match(stderr, /opt fail[^]*Compiled 0 /);
    assert.deepEqual([status, stdout], [0, "300000\n"]);
  });
});
