// One selection for the whole playground: what is chosen in one view is what every other shows.

import assert from "node:assert/strict";
import { isInSight, playgroundTests } from "./support/playground.js";

const test = playgroundTests();

const PROGRAM = `local function triple(n)
  return n * 3
end
local function mask(n)
  return n & 255
end
local function once(n)
  return n - 7
end
local function tiny(n) return n ~ 5 end
local function caller(n)
  for i = 1, 20 do n = n + 1 end
  return tiny(n)
end
for i = 1, 9000 do triple(i) end
for i = 1, 9000 do mask(i) end
for i = 1, 600 do caller(i) end
print(once(1))`;

const SIGNS = {
  triple: { Nodes: "MulInt", IR: "= mul", Wasm: "i64.mul" },
  mask: { Nodes: "AndInt", IR: "and ", Wasm: "i64.and" },
};

async function checkShows(playground, name) {
  await playground.tab("Inlining tree");
  assert.match((await playground.cards())[0], new RegExp(`^${name} \\|`));
  for (const [tab, sign] of Object.entries(SIGNS[name])) {
    await playground.tab(tab);
    assert.ok((await playground.panel.textContent()).includes(sign), `${name} in ${tab}`);
  }
  await playground.tab("Profile");
  assert.match(await playground.panel.locator("tr[data-selected] th").textContent(), new RegExp(`^${name}:`));
  assert.equal(await playground.timeline.locator(".lane[data-selected]").getAttribute("aria-label"), `Lane of ${name}`);
}

test("a line, a lane, a row of the profile and a menu each select a function in every view", async (playground) => {
  await playground.run(PROGRAM);
  await playground.clickLine("return n * 3");
  await checkShows(playground, "triple");

  await playground.lane("mask").getByRole("button").click();
  assert.equal(await playground.currentLine(), "local function mask(n)");
  await checkShows(playground, "mask");

  await playground.panel.getByRole("row", { name: "triple" }).click();
  assert.match(await playground.currentLine(), /triple\(n\)|n \* 3/);
  await checkShows(playground, "triple");

  await playground.tab("Nodes");
  await playground.pick("Function", "mask");
  await checkShows(playground, "mask");
});

test("the arrow keys in the editor select too", async (playground) => {
  await playground.run(PROGRAM);
  await playground.clickLine("return n * 3");
  for (let lines = 0; lines < 3; lines++) await playground.page.keyboard.press("ArrowDown");
  await playground.picker("Compilation").getByText("mask #1").waitFor();
  await checkShows(playground, "mask");
});

test("a function without code of its own shows where it is inlined, or says that it has none", async (playground) => {
  await playground.run(PROGRAM);
  await playground.clickLine("n ~ 5");
  assert.match(await playground.tree.textContent(), /^tiny is inlined into caller/);
  assert.match(await playground.tree.locator(".card[data-selected]").textContent(), /^tiny:10/);
  await playground.tab("IR");
  assert.match((await playground.panel.locator(".current pre").allTextContents()).join("\n"), /xor/);

  await playground.clickLine("return n - 7");
  assert.match(await playground.panel.textContent(), /once was neither compiled nor inlined/);
  await playground.tab("Nodes");
  assert.match(await playground.panel.locator(".current").textContent(), /^8return n - 7/);
});

test("the views scroll to the selected line, even past the rows that a listing starts with", async (playground) => {
  const lines = Array.from({ length: 150 }, (_, index) => `  t[${index % 7 + 1}] = t[${index % 5 + 1}] // 2 + n -- step ${index}.`);
  await playground.run(`local function long(t, n)\n${lines.join("\n")}\nend\nlocal t = {1, 2, 3, 4, 5, 6, 7}\nfor i = 1, 9000 do long(t, i) end`);
  await playground.editor.press("Control+End");
  await playground.clickLine("step 149.");
  for (const tab of ["Nodes", "IR", "Wasm"]) {
    await playground.tab(tab);
    const current = playground.panel.locator(".current").first();
    assert.match(await current.textContent(), /step 149\./, tab);
    assert.ok(await isInSight(current), tab);
  }
  await playground.lane("long").getByRole("button").first().click();
  await playground.editor.locator(".cm-activeLine", { hasText: "local function long" }).waitFor();
  assert.ok(await isInSight(playground.editor.locator(".cm-activeLine")));
});
