// Native runs of many functions and many files in the playground, and files that hold only a part of a run.

import assert from "node:assert/strict";
import { playgroundTests } from "./support/playground.js";
import { eventsOf, withProject } from "./support/playground-runs.js";

const test = playgroundTests();

const PROJECT = {
  "run.lua": `local shapes, colours = require "shapes", require "colours"
for i = 1, 9000 do shapes.area(i) end
for i = 1, 9000 do colours.blend(i) end`,
  "shapes/init.lua": "local M = {}\nfunction M.area(side)\n  return side * side\nend\nreturn M",
  "colours/init.lua": "local M = {}\nfunction M.blend(tone)\n  return tone & 255\nend\nreturn M",
};

async function read(playground, events) {
  await playground.drop({ "run.jsonl": events });
  await playground.status.getByText(/^Read /).waitFor();
}

async function checkLinksBoth(playground) {
  await playground.tab("IR");
  for (const [name, line] of [["M.area", "return side * side"], ["M.blend", "return tone & 255"]]) {
    await playground.chooseCompilation(`${name} #1`);
    await playground.panel.locator(".run", { hasText: line }).first().click();
    assert.equal(await playground.currentLine(), line);
  }
}

test("a menu can be searched, and says how many it leaves out", async (playground) => {
  const functions = Array.from({ length: 700 }, (_, index) => `function f${index}(n) return n + 1 end for i = 1, 9000 do f${index}(i) end`);
  await read(playground, await eventsOf({ "many.lua": functions.join("\n") }, ["--threshold-growth=0", "--inlining-policy=off"]));
  for (const [tab, picker, label] of [["Inlining tree", "Compilation", /^f688 #1, /], ["Nodes", "Function", /^f688, line 689$/]]) {
    await playground.tab(tab);
    const options = await playground.search(picker);
    assert.match(await playground.page.locator(":popover-open").getByRole("status").textContent(), /^20[01] of 70\d\. Search to find the others\.$/);
    await playground.page.getByRole("searchbox").fill("F688");
    assert.equal(await options.count(), 1);
    await playground.page.keyboard.press("Enter");
    assert.match(await playground.picker(picker).textContent(), label);
    assert.equal(await playground.lane("f688").count(), 1);
  }
  await playground.tab("Profile");
  assert.equal(await playground.panel.locator("tr[data-selected] th").textContent(), "f688:689");
  assert.match(await playground.panel.locator(".more").textContent(), /^Show more of the other 55\d functions$/);
});

test("a folder's sources are matched by path, and leave the user's programs alone", async (playground) => {
  await read(playground, await eventsOf(PROJECT, ["--event-listings"]));
  // Only its path tells this one from the real one.
  const decoy = { "old/init.lua": PROJECT["shapes/init.lua"].replace("side * side", "0") };
  await withProject({ ...decoy, ...PROJECT }, async (folder) => {
    await playground.page.locator("#folder").setInputFiles(folder);
    await playground.notice.getByText("Opened 4 sources. The page has 3 of the run’s 3 files.").waitFor();
  });
  await checkLinksBoth(playground);
  await playground.pick("Source file", "./shapes/init.lua");
  await playground.clickLine("side * side");
  assert.match(await playground.picker("Compilation").textContent(), /^M\.area #1/);
  assert.deepEqual(await playground.ownPrograms(), []);
});

test("a folder can be dropped, before its run", async (playground) => {
  const browser = await playground.page.context().newCDPSession(playground.page);
  await withProject(PROJECT, async (folder) => {
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) await browser.send("Input.dispatchDragEvent", { type, x: 300, y: 400, data });
    await playground.notice.getByText("Opened 3 sources. Open an events file").waitFor();
  });
  await read(playground, await eventsOf(PROJECT, ["--event-listings"]));
  await checkLinksBoth(playground);
});

test("sources of one name that are opened later link to the listing on show, each to its own file", async (playground) => {
  await read(playground, await eventsOf(PROJECT, ["--event-listings"]));
  await playground.tab("IR");
  await playground.chooseCompilation("M.blend #1");
  await playground.drop({ "init.lua": PROJECT["colours/init.lua"] });
  await playground.panel.getByText("return tone & 255").first().waitFor();
  await playground.drop({ "init.lua": PROJECT["shapes/init.lua"] });
  await playground.editor.getByText("side * side").waitFor();
  await checkLinksBoth(playground);
});

test("an unrelated source keeps the run, whether that was read or run here", async (playground) => {
  await read(playground, await eventsOf(PROJECT));
  await playground.drop({ "init.lua": "print('unrelated')" });
  await playground.notice.getByText("init.lua is not a source of the run on show").waitFor();
  assert.equal(await playground.moment("compiled M.area").count(), 1);

  await playground.choose("A redefined method");
  await playground.run();
  await playground.drop({ "main.lua": "print('unrelated')" });
  await playground.editor.getByText("unrelated").waitFor();
  assert.deepEqual(await playground.notes(), {});
  await playground.moment("line 23 replaced Shape.area, invalidating total").first().click();
  assert.equal(await playground.currentLine(), "function Shape:area() return self:width() * 2 end");
});

test("a killed run's file is marked as partial, and a whole one is not", async (playground) => {
  const events = await eventsOf(PROJECT);
  const beforeTotals = events.slice(0, events.indexOf('{"event":"summary"'));
  const mark = playground.timeline.getByRole("status");
  for (const [name, text, reason] of [["killed", beforeTotals, /ends before the final totals/], ["cut", beforeTotals.slice(0, -9), /middle of a line/]]) {
    await playground.drop({ [`${name}.jsonl`]: text });
    await playground.status.getByText(`Read part of ${name}.jsonl`).waitFor();
    assert.match(await mark.textContent(), reason);
  }
  await playground.drop({ "whole.jsonl": events });
  await playground.status.getByText("Read whole.jsonl").waitFor();
  assert.equal(await mark.count(), 0);
});

test("a read that is stopped is marked as partial", async (playground) => {
  const [header, first] = (await eventsOf(PROJECT)).split(/(?<=\n)/);
  await playground.dropRepetitive("long.jsonl", { start: header, middle: first.repeat(5000), count: 5000 });
  await playground.lane("main").waitFor();
  await playground.button("Stop").click();
  await playground.status.getByText("Read part of long.jsonl").waitFor();
  assert.equal(await playground.timeline.getByRole("status").textContent(), "Partial. Reading was stopped before the end of the file.");
});
