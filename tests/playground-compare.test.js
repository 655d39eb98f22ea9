// Compare: its rounds, when it names a winner, and what the other tabs say afterwards.

import assert from "node:assert/strict";
import path from "node:path";
import { test as plainTest } from "node:test";
import { runnerImport } from "vite";
import { root } from "../scripts/lib/paths.js";
import { playgroundTests } from "./support/playground.js";

const test = playgroundTests();
const { module } = await runnerImport(path.join(root, "web/playground/model/comparison.ts"), { configFile: false });

/** Compares the JIT on and off, with these times for their runs. */
async function compareTimes(on, off) {
  const comparison = module.newComparison(["JIT on", "JIT off"], {});
  const attempt = async ({ jit }) => ({ outcome: { kind: "finished", time: (jit ? on : off).shift() } });
  await module.compare(comparison, attempt, () => {}, new AbortController().signal);
  const { kind, side, ratio } = module.findingOf(comparison.sides);
  return [comparison.sides[0].times.length, side?.variant ?? kind, ratio];
}

plainTest("a winner's runs lie clear of the other side's", async () => {
  assert.deepEqual(await compareTimes([200, 260, 230, 210, 250], [270, 240, 290, 280, 265]), [5, "within noise", undefined]);
  assert.deepEqual(await compareTimes([900, 200, 210, 190, 200], [300, 310, 290, 300, 320]), [5, "JIT on", 1.5]);
  assert.deepEqual(await compareTimes([9000, 9000], [1000, 1000]), [2, "JIT off", 9]);
  assert.deepEqual(await compareTimes(Array(9).fill(0.1), Array(9).fill(0.4)), [9, "within noise", undefined]);
});

test("the tree inliner does not beat itself, and the IR and the profile then say to press Run", async (playground) => {
  await playground.write("local function f(n) return n + 1 end\nfor i = 1, 90000 do f(i) end");
  await playground.tab("Comparison");
  await playground.page.getByLabel("Second setting").selectOption("Tree inliner");
  await playground.button("Compare").click();
  await playground.ended();
  assert.match(await playground.panel.getByRole("status").textContent(), /^No winner: both sides have the same settings\..* median of [5-9] runs/);
  for (const tab of ["IR", "Wasm", "Profile"]) {
    await playground.tab(tab);
    assert.match(await playground.panel.textContent(), /Press Run to get/, tab);
  }
});
