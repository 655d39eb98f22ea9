// The playground runs with the settings that it shows, and says when they change.

import assert from "node:assert/strict";
import { isInSight, playgroundTests } from "./support/playground.js";

const test = playgroundTests();

const PROGRAM = "local function f(n) return n + 1 end\nfor i = 1, 500 do f(i) end\nprint('ran')";
const THRESHOLD = "Calls and iterations before compiling";

async function typeThreshold(playground, text) {
  await playground.write(PROGRAM);
  await playground.button("Settings").click();
  await playground.page.getByLabel(THRESHOLD).selectText();
  await playground.page.keyboard.type(text);
}

test("Ctrl-Enter takes a number that has just been typed", async (playground) => {
  await typeThreshold(playground, "50");
  await playground.page.keyboard.press("Control+Enter");
  await playground.ended();
  assert.equal(await playground.moment("compiled f").count(), 1);
});

test("nothing runs while a number is invalid, and the form shows which", async (playground) => {
  const { page } = playground;
  const field = page.getByLabel(THRESHOLD);
  await typeThreshold(playground, "-1");
  for (const name of ["Run", "Compare"]) {
    await playground.button("Close settings").click();
    await playground.button(name).click();
    assert.ok(await isInSight(field), name);
    assert.ok(await field.evaluate((it) => it === document.activeElement), name);
  }
  assert.match(await field.evaluate((it) => getComputedStyle(it.parentElement, "::after").content), /Nothing runs until this is a whole number/);
  assert.deepEqual([await playground.status.textContent(), await page.locator("#settings-count").textContent()], ["", ""]);
  await field.fill("50");
  await playground.run();
  assert.equal(await playground.output.textContent(), "ran\n");
});

test("an example says which settings it has changed", async (playground) => {
  await playground.choose("Splitting");
  assert.equal(await playground.notice.textContent(), "");
  await playground.chooseInliner("greedy");
  await playground.choose("Recursion");
  const news = "“Recursion” has its own settings: Inliner is tree, not greedy; Recursion limit is 2, not 4.";
  assert.equal(await playground.notice.getByRole("status").textContent(), news);
});
