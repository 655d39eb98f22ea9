// The playground's profile: the flame graph, the table and the editor's margin.

import assert from "node:assert/strict";
import { playgroundTests } from "./support/playground.js";
import { eventsOf } from "./support/playground-runs.js";

const test = playgroundTests();

/** `count` has nearly all of the loop turns, and `shout` nearly all of the time. */
const SHOUT = `local text = ("the quick brown fox "):rep(1000)
local function shout(s)
  return (s:gsub("%a+", string.upper))
end
local function count(n) local t = 0 for i = 1, n do t = t + i % 7 end return t end
for _ = 1, 200 do shout(text) count(2000) end`;

const percentOf = (text) => Number(/(\d+)%$/.exec(text)[1]);
const flames = (playground) => playground.panel.getByRole("group", { name: "Flame graph" }).getByRole("button");

/** The shares in the editor's margin, by line. */
async function margin({ page }) {
  return Object.fromEntries(await page.locator(".line-share").evaluateAll((all) => all.map((it) => [it.dataset.line, it.textContent])));
}

/** A file that holds a function's first run, these events and its totals. */
function fileOf(events) {
  const target = { id: 1, name: "main", source: { file: "a.lua", line: 0 }, compiled: false, split: false };
  const summary = { event: "summary", calls: 1, inlinedSites: 0, dispatchedSites: 0, nodes: 1, disabled: false };
  const lines = [{ event: "first run" }, ...events, summary].map((event) => JSON.stringify({ time: 1, target, ...event }));
  return ['{"format":"trufa-events","version":1}', ...lines].join("\n");
}

const MAIN = { name: "main", source: { file: "a.lua", line: 0 } };
const WALK = { name: "walk", source: { file: "a.lua", line: 1 } };
const SOURCE = "local function walk(t)\n  table.sort(t)\n  walk(t.next)\nend\nwalk(list)";
const SAMPLES = [
  {
    event: "samples",
    functions: [MAIN, WALK, { name: "table.sort" }],
    stacks: [
      { frames: [[0, 5], [1, 3], [1, 2], [2, 0]], tier: "library", time: 400 },
      { frames: [[0, 5], [1, 3]], tier: "compiled", time: 200 },
      { frames: [[0, 5], [1, 3]], tier: "compiler", time: 100 },
    ],
  },
  {
    event: "samples",
    target: { id: 0, name: "table.sort", source: { file: "", line: 0 }, compiled: false, split: false },
    functions: [WALK, MAIN],
    stacks: [
      { frames: [[1, 5], [0, 2]], tier: "collector", time: 100 },
      { frames: [[1, 5]], tier: "interpreted", time: 200 },
    ],
  },
];

test("samples are summed by stack, by function and by line", async (playground) => {
  await playground.drop({ "a.jsonl": fileOf(SAMPLES), "a.lua": SOURCE });
  await playground.ended();
  await playground.tab("Profile");
  const all = ["all 100%", "main 90%", "walk 70%", "table.sort 40%", "(collector) 10%", "(compiler) 10%"];
  assert.deepEqual(await flames(playground).allTextContents(), all);
  assert.deepEqual(await margin(playground), { 2: "50%", 3: "20%", 5: "20%" });
  const rows = Object.values(await playground.profileRows()).map((row) => [row.Function, row["Own time"], row.Total, row.Mostly]);
  assert.deepEqual(rows, [["walk:1", "700 ms70%", "700 ms70%", "library"], ["main", "200 ms20%", "900 ms90%", "interpreted"]]);

  await playground.page.locator('.line-share[data-line="3"]').click();
  assert.equal(await playground.currentLine(), "walk(t.next)");
  await flames(playground).getByText("main").click();
  assert.equal(await playground.currentLine(), "walk(list)");
  await flames(playground).getByText("table.sort").dblclick();
  assert.equal(await playground.currentLine(), "table.sort(t)");
  assert.deepEqual(await flames(playground).allTextContents(), all.slice(0, 4));
  await flames(playground).first().click();
  assert.deepEqual(await flames(playground).allTextContents(), all);
});

test("the time goes to the function that took it, and the page opens on that one", async (playground) => {
  await playground.run(SHOUT);
  await playground.tab("Nodes");
  assert.equal(await playground.picker("Function").textContent(), "shout, line 2");
  assert.ok(percentOf((await margin(playground))[3]) > 50);
  await playground.tab("Profile");
  const rows = await playground.profileRows();
  assert.equal(Object.keys(rows)[0], "shout:2");
  assert.ok(percentOf(await flames(playground).filter({ hasText: "gsub" }).textContent()) > 50);
  assert.equal(rows["shout:2"].Calls, "200");
  assert.match(rows["count:5"].Calls, /^at least \d+$/);
});

test("a native run opens on its hottest function, and one without samples names the flag", async (playground) => {
  const files = { "shout.lua": SHOUT.replace("1, 200", "1, 600") };
  await playground.tab("Profile");
  await playground.drop({ "plain.jsonl": await eventsOf(files) });
  await playground.panel.getByText("This file has no profile. To get one, add --profile to --events.").waitFor();
  assert.equal((await playground.profileRows())["shout:2"]["Own time"], undefined);
  await playground.drop({ "run.jsonl": await eventsOf(files, ["--profile"]), ...files });
  await playground.status.getByText("Read run.jsonl").waitFor();
  assert.equal(await playground.panel.locator("tr[data-selected] th").textContent(), "shout:2");
  assert.equal(await playground.currentLine(), 'return (s:gsub("%a+", string.upper))');
});

test("routine exits do not use up the limit of events", async (playground) => {
  await playground.run(`local function fail(i) error(i) end
for i = 1, 300000 do pcall(fail, i) end
local function late(n) local t = 0 for i = 1, n do t = t + i % 7 end return t end
local start = os.clock()
repeat late(100000) until os.clock() > start + 0.3`);
  assert.match(await playground.status.textContent(), /routine exits only counted$/);
  await playground.tab("Profile");
  const rows = await playground.profileRows();
  const exits = Object.values(rows).reduce((sum, row) => sum + Number(row.Exits.replaceAll(",", "")), 0);
  assert.ok(exits > 250_000, String(exits));
  assert.equal(rows["late:3"].Mostly, "compiled");
  assert.notEqual(rows["late:3"].Compiled, "0");
});

test("past the limit of events, the profile stays whole and the timeline says that it is not", async (playground) => {
  // A listing takes the room of many events.
  const listing = { event: "listing", stage: "code", text: "x".repeat(1_000_000) };
  const [header, first, middle, ...rest] = fileOf([listing, ...SAMPLES]).split(/(?<=\n)/);
  await playground.dropRepetitive("flood.jsonl", { start: header + first, middle, count: 130, end: rest.join("") });
  await playground.ended();
  assert.match(await playground.timeline.getByRole("status").textContent(), /^Partial\. \d+ events came past the limit/);
  await playground.tab("Profile");
  assert.equal((await playground.profileRows())["walk:1"]["Own time"], "700 ms70%");
});

test("a Mini program has a profile too, which Stop keeps, and no table in its output", async (playground) => {
  await playground.chooseLanguage("Mini");
  await playground.run('print("only this");');
  assert.equal(await playground.output.textContent(), "only this\n");
  await playground.write("fn spin() {\n  let i = 0;\n  while true { i = i + 1; }\n}\nspin();");
  await playground.button("Run").click();
  await playground.tab("Profile");
  await flames(playground).getByText("spin").waitFor();
  await playground.button("Stop").click();
  await playground.ended();
  assert.equal(Object.keys(await playground.profileRows())[0], "spin:1");
  assert.ok(percentOf((await margin(playground))[3]) > 50);
});
