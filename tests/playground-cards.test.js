// What the cards of the playground's inlining tree say.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test as plainTest } from "node:test";
import { runnerImport } from "vite";
import { root } from "../scripts/lib/paths.js";
import { playgroundTests } from "./support/playground.js";

const test = playgroundTests();
const { module } = await runnerImport(path.join(root, "web/playground/model/verdicts.ts"), { configFile: false });
const verdictOf = (reason, inliner, settings) => module.verdictOf({ decision: {}, reason }, inliner, settings);

const PROGRAM = `local function small(n) return n * 3 + n // 2 - 1 end
local function hot(n)
  local m = n + 1
  return small(m) + 1
end
for i = 1, 30000 do hot(i) end`;

async function setNumber(playground, label, value) {
  await playground.button("Settings").click();
  await playground.page.getByLabel(label, { exact: true }).fill(String(value));
  await playground.button("Close settings").click();
}

async function cardOfSmall(playground) {
  await playground.run();
  await playground.chooseCompilation("hot #1");
  return (await playground.cards())[1];
}

for (const [inliner, label, words] of [
  ["tree", "Node budget of a caller", "the caller would outgrow 2 nodes"],
  ["greedy", "Largest callee", "it has more than 2 nodes"],
]) {
  test(`the ${inliner} inliner's refusal is in plain words, and names the setting that lifts it`, async (playground) => {
    await playground.write(PROGRAM);
    await playground.chooseInliner(inliner);
    await setNumber(playground, label, 2);
    assert.deepEqual((await cardOfSmall(playground)).split(" | ").slice(-2), [`✗ ${words}`, `Raise “${label}”`]);
    await setNumber(playground, label, 200);
    assert.match(await cardOfSmall(playground), /✓ inlined/);
  });
}

test("a card has the line of its call, and the greedy inliner's frequency for a call made every time is 1", async (playground) => {
  await playground.write(PROGRAM);
  await playground.chooseInliner("greedy");
  assert.match(await cardOfSmall(playground), /^small:1 \| line 4 return small\(m\) \+ 1 \| \d+ nodes · freq 1 · /);
  await playground.tree.locator(".card").nth(1).click();
  assert.equal(await playground.currentLine(), "return small(m) + 1");
});

test("every refusal that the engine has is put in other words, with a setting that the form has", async ({ page }) => {
  const source = fs.readFileSync(path.join(root, "src/inlining/refusal.rs"), "utf8");
  const reasons = [...source.matchAll(/(?:write!\(f, |write_str\()"(.+?)"/g)].map(([, text]) => text.replaceAll(/\{.*?\}/g, "7"));
  const settings = await page.locator("#settings [name]").evaluateAll((inputs) => inputs.map(({ name }) => name));
  assert.ok(reasons.length > 20);
  for (const reason of reasons) {
    for (const inliner of ["tree", "greedy", "graph"]) {
      const { words, setting } = verdictOf(reason, inliner);
      assert.notEqual(words, reason);
      if (reason.includes("7")) assert.ok(settings.includes(setting), reason);
    }
  }
});

plainTest("the setting that a refusal names depends on the inliner and the other settings", () => {
  assert.deepEqual(verdictOf("deepNodeCount * callSites > 400 (cached)", "tree"), {
    words: "a copy for each call would pass 400 nodes",
    setting: "inliningMaxCallerSize",
  });
  assert.equal(verdictOf("number of recursions > 1", "greedy").setting, "inliningMaxRecursiveDepth");
  assert.equal(verdictOf("too large 50.00 > 35.00", "graph", {}).setting, "maxGreedyInlineSize");
  assert.equal(verdictOf("too large 50.00 > 35.00", "graph", { graphDecision: "static-size" }).setting, "maxInlineSize");
  assert.equal(verdictOf("polymorphic inlining disabled", "tree", { inlinePolymorphicCalls: false }).setting, "inlinePolymorphicCalls");
  assert.equal(verdictOf("polymorphic inlining disabled", "tree", {}).setting, undefined);
  assert.deepEqual(verdictOf("a later reason > 3", "tree"), { words: "a later reason > 3" });
});
