// Each example shows what its lesson claims, with no console error and no request to another host.

import assert from "node:assert/strict";
import { playgroundTests } from "./support/playground.js";

const test = playgroundTests({ reloads: false });
const covered = [];

test("the page opens on the first example, and has none that is not tested below", async (playground) => {
  assert.deepEqual(await playground.listed("Lua examples"), covered);
  assert.equal(await playground.chosen(), covered[0]);
});

function example(title, output, check) {
  covered.push(title);
  test(title, async (playground) => {
    await playground.choose(title);
    await playground.run();
    assert.equal(await playground.output.textContent(), output);
    await check(playground);
  });
}

const tiersOf = (lane) => lane.locator(".span").evaluateAll((spans) => spans.map((span) => span.classList[1]));

example("A redefined method", "before\t113400000\nafter\t32400000\n", async (playground) => {
  const cards = await playground.cards();
  assert.match(cards[0], /^total \| \d+ nodes, \d+ with inlining \| [\d,]+ bytes of code$/);
  assert.ok(cards.some((card) => /^Shape:area:23new \| line 12 .* \| \d+ nodes · freq [\d.]+ · score [\d.]+ \| ✓ inlined/.test(card)), cards.join("\n"));
  assert.match(await playground.tree.textContent(), /Since #1: line 23 replaced Shape\.area, invalidating total/);
  assert.deepEqual((await tiersOf(playground.lane("total"))).filter((tier) => tier === "compiled"), ["compiled", "compiled"]);
  assert.match(await playground.timeline.getByRole("img").getAttribute("aria-label"), /^Throughput, peaking at [1-9]/);

  await playground.lane("total").getByRole("button", { name: "line 23 replaced Shape.area, invalidating total" }).click();
  assert.equal(await playground.currentLine(), "function Shape:area() return self:width() * 2 end");
  const names = (await playground.cards()).map((card) => card.split(" | ")[0]);
  assert.deepEqual(names, ["total", "Shape:area:4", "Shape:width:3", "tax:8"]);
});

example("A type change", "3\t60300\n0.5\t10000.0\n", async (playground) => {
  await playground.moment("line 2 left the code of sum: guard missed").first().click();
  assert.deepEqual(await playground.details.locator("dd").allTextContents(), [
    "the operands are two integers",
    "factor = 0.5 (float)",
    "sum line 8scale line 2",
  ]);
  assert.equal(await playground.currentLine(), "return value * factor");
  await playground.moment("line 2 turned MulInt into MulIntIntFloat, invalidating sum").first().waitFor();
  assert.match((await playground.notes())["return value * factor"], /polymorphic mul/);
});

example("A site goes megamorphic", "1 kinds\t800\n3 kinds\t398\n8 kinds\t900\n", async (playground) => {
  assert.match((await playground.notes())["legs = legs + zoo[i % kinds + 1].legs"], /^megamorphic getfield/);
  const costs = [];
  for (const number of [1, 2, 3]) {
    await playground.pick("When", `at compilation #${number}`);
    costs.push(await playground.panel.locator(".node", { hasText: "GetField" }).locator(".cost").textContent());
  }
  assert.deepEqual(costs, ["monomorphic", "polymorphic", "megamorphic"]);
});

example("Splitting", "5050\t25.0\n", async (playground) => {
  await playground.moment("line 13 got its own copy of add").waitFor();
  await playground.chooseCompilation("measure #1");
  assert.match((await playground.cards())[1], /^add:1split \|.*inlined/);
  await playground.tab("Nodes");
  const classes = [];
  for (const label of ["add, line 1", "add <split>, line 1"]) {
    await playground.pick("Function", label);
    classes.push(await playground.panel.locator(".node", { hasText: "Add" }).textContent());
  }
  assert.deepEqual(classes, ["AddIntFloatpolymorphic", "AddFloatmonomorphic"]);
});

example("Recursion", "3524578\n", async (playground) => {
  const cards = await playground.cards();
  assert.ok(cards.every((card) => card.startsWith("fib")));
  assert.equal(cards.filter((card) => card.includes("✓ inlined")).length, 6);
  assert.equal(cards.filter((card) => /refused \|.*✗ it is inlined into itself enough \| Raise “Recursion limit”$/.test(card)).length, 8);
});

example("An allocation removed", "79500021\n", async (playground) => {
  assert.match((await playground.notes())["return { x = x, y = y }"], /^allocation removed in distance/);
  await playground.chooseCompilation("distance #1");
  const allocations = async () => (await playground.panel.locator("pre").allTextContents()).join("\n").match(/allocate/g)?.length ?? 0;
  assert.equal(await allocations(), 0);
  await playground.button("Recorded").click();
  assert.equal(await allocations(), 3);
});

example("A loop entry", "4998902 heads\n", async (playground) => {
  assert.deepEqual(await tiersOf(playground.lane("main")), ["interpreted"]);
  assert.equal((await tiersOf(playground.lane("main <loop@8>"))).at(-1), "compiled");
  await playground.timeline.getByLabel("All exits").check();
  const later = playground.timeline.locator("button:enabled", { hasText: "Later" });
  while ((await later.count()) > 0) await later.click();
  assert.equal(await playground.moment("left the code of main <loop@8>: loop end").count(), 1);
});

example("A benchmark: spectral norm", "1.274223986\n", async (playground) => {
  await playground.moment("got its own copy of row_times").first().waitFor();
  assert.ok((await playground.cards()).some((card) => /^entry.*✓ inlined/.test(card)));
  await playground.button("Compare").click();
  await playground.panel.getByText("Both printed the same.").waitFor();
  const [on, off] = await playground.panel.locator(".side").all();
  assert.match(await on.getByRole("heading").textContent(), /^JIT on[\d.]+ m?s$/);
  assert.ok((await playground.cards(on)).length > 1);
  assert.match(await off.textContent(), /^JIT off[\d.]+ m?s0 compilations/);
});
