// Programs that people paste into the playground: they read, write, warn and use coroutines.

import assert from "node:assert/strict";
import { playgroundTests } from "./support/playground.js";

const test = playgroundTests();

test("io.write, warn and io.stderr reach the output, in order", async (playground) => {
  await playground.run('io.write("a", 1, "\\n") warn("look ", "out") io.stderr:write("bad\\n") io.write("no newline")');
  assert.equal(await playground.output.textContent(), "a1\nLua warning: look out\nbad\nno newline");
});

test("a program that reads gets an input box, and reads it from the start at each run", async (playground) => {
  const input = playground.page.getByRole("textbox", { name: "Standard input" });
  assert.equal(await input.count(), 0);
  await playground.write('print(io.read("n") * 2, io.read(), io.stdin:read())\nfor line in io.lines() do print(#line) end\nprint(io.read())');
  await input.fill("21 é\nsecond\nabc\nde");
  for (let runs = 0; runs < 2; runs++) {
    await playground.run();
    assert.equal(await playground.output.textContent(), "42\t é\tsecond\n3\n2\nnil\n");
  }
  assert.equal(await playground.timeline.getByRole("group", { name: /^Lane of/ }).count(), 1);
});

test("an error inside coroutine.wrap is marked on its own line", async (playground) => {
  await playground.run("local next = coroutine.wrap(function()\n  local t\n  return t.x\nend)\nnext()");
  assert.deepEqual(await playground.notes(), { "return t.x": "attempt to index a nil value (local 't')" });
});
