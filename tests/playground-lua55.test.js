// Lua 5.5 in the playground: its example, and how the choice of it is kept.

import assert from "node:assert/strict";
import { playgroundTests } from "./support/playground.js";

const test = playgroundTests();

test("its example runs", async (playground) => {
  await playground.chooseLanguage("Lua 5.5");
  assert.deepEqual(await playground.listed("Lua 5.5 examples"), [await playground.chosen()]);
  await playground.run();
  assert.equal(await playground.output.textContent(), "23202780\n");
});

test("the saved text, a link and a dropped file each keep the version", async (playground) => {
  async function printed() {
    await playground.run();
    return playground.output.textContent();
  }
  await playground.write("print(_VERSION)");
  await playground.chooseLanguage("Lua 5.5");
  await playground.visit(playground.url);
  assert.equal(await printed(), "Lua 5.5\n");

  await playground.button("Copy link").click();
  await playground.notice.getByText("It carries the source").waitFor();
  const link = playground.page.url();
  await playground.chooseLanguage("Lua");
  assert.equal(await printed(), "Lua 5.4\n");
  await playground.visit(link);
  assert.equal(await printed(), "Lua 5.5\n");

  await playground.drop({ "dropped.lua": "print('dropped', _VERSION)" });
  await playground.editor.getByText("dropped").waitFor();
  assert.equal(await printed(), "dropped\tLua 5.5\n");
});
