// The playground's page: running, floods, views, links, files and the keyboard.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { root } from "../scripts/lib/paths.js";
import { engineOn, withScratchFile } from "./support/engine.js";
import { checkStopsSpinning, linkTo, playgroundTests } from "./support/playground.js";

const test = playgroundTests();
const native = engineOn("native");
const HEADER = '{"format":"trufa-events","version":1}\n';
const TABS = ["Inlining tree", "Nodes", "IR", "Wasm", "Profile", "Comparison"];
/** Whatever the size of a run, the page stays within this many elements. */
const MAX_ELEMENTS = 8000;

const HOT = `local function small(n) return n * 3 end
local function hot(n)
  return small(n) + 1
end
for i = 1, 9000 do hot(i) end
print("done")`;

const elementsOf = ({ page }) => page.locator("*").count();

function nativeEvents(flags) {
  return withScratchFile((file) => {
    const options = ["--compilation-threshold=1000", "--background-compilation=false", "--splitting=false", ...flags];
    assert.equal(native.spawn([`--events=${file}`, ...options, "invalidation.lua"]).status, 0);
    return fs.readFileSync(file, "utf8");
  });
}

test("Stop ends an endless loop, keeps its events, and leaves the page usable", async (playground) => {
  await playground.write("local function spin() end\nprint('spinning')\nwhile true do pcall(spin) end");
  await playground.page.keyboard.press("Control+Enter");
  await checkStopsSpinning(playground, "print(6 * 7)");
});

test("Stop ends even a loop that the engine cannot interrupt", async (playground) => {
  await playground.write("keep = setmetatable({}, { __gc = function() print('closing') while true do end end })");
  await playground.button("Run").click();
  await playground.output.getByText("closing").waitFor();
  await playground.button("Stop").click();
  await playground.ended();
  await playground.run("print('alive')");
  assert.equal(await playground.output.textContent(), "alive\n");
});

test("errors mark their line", async (playground) => {
  await playground.run("print('first')\nlocal t\nprint(t.x)");
  assert.match(await playground.output.textContent(), /^first\nmain\.lua:3: attempt to index a nil value/);
  assert.deepEqual(await playground.notes(), { "print(t.x)": "attempt to index a nil value (local 't')" });
  await playground.run("local a = 1\nlocal = 2");
  assert.deepEqual(Object.keys(await playground.notes()), ["local = 2"]);
  await playground.run("local a = 1\nerror({})\nlocal b = 2");
  assert.deepEqual(Object.keys(await playground.notes()), ["error({})"]);
});

test("a program that prints without end leaves the page responsive", async (playground) => {
  await playground.write("for i = 1, math.huge do print('line ' .. i) end");
  await playground.button("Run").click();
  await playground.output.getByText(/line \d{6}/).waitFor();
  await playground.write("-- typed meanwhile");
  assert.equal(await playground.editor.textContent(), "-- typed meanwhile");
  await playground.button("Stop").click();
  await playground.ended();
  const text = await playground.output.textContent();
  assert.match(text, /^Earlier output is not shown\.line \d+\n/);
  assert.ok(text.length < 101_000);
});

test("a run with over 100,000 events leaves the page responsive, in every view", async (playground) => {
  await playground.write(`local function fail(i) error(i) end
for i = 1, 110000 do pcall(fail, i) end
print("flooded")
while true do end`);
  await playground.button("Run").click();
  await playground.timeline.getByLabel("All exits").check();
  await playground.output.getByText("flooded").waitFor();
  for (const name of TABS) {
    await playground.tab(name);
    assert.ok((await elementsOf(playground)) < MAX_ELEMENTS, name);
  }
  await playground.button("Stop").click();
  await playground.ended();
  const [, count] = /([\d,]+) events/.exec(await playground.status.textContent());
  assert.ok(Number(count.replaceAll(",", "")) > 100_000, count);
  const firstListed = async () => Number(/([\d,]+)–/.exec(await playground.timeline.locator(".pager").textContent())[1].replaceAll(",", ""));
  const before = await firstListed();
  await playground.button("Later").click();
  assert.equal(await firstListed(), before + 100);
});

test("the IR and the Wasm are linked to lines, both ways, even after an edit", async (playground) => {
  await playground.run(HOT);
  await playground.chooseCompilation("hot #1");
  await playground.editor.press("Control+Home");
  await playground.page.keyboard.insertText("-- moved down\n");
  for (const [tab, multiply, add] of [["IR", "= mul", "= add"], ["Wasm", "i64.mul", "i64.add"]]) {
    await playground.tab(tab);
    await playground.panel.locator(".run", { hasText: multiply }).click();
    assert.equal(await playground.currentLine(), "local function small(n) return n * 3 end");
    await playground.editor.locator(".cm-line", { hasText: "small(n) + 1" }).click();
    const marked = (await playground.panel.locator(".current pre").allTextContents()).join("\n");
    assert.deepEqual([marked.includes(add), marked.includes(multiply)], [true, false]);
  }
});

test("the profile sorts by a column, either way", async (playground) => {
  await playground.run(HOT);
  await playground.tab("Profile");
  const names = () => playground.panel.getByRole("rowheader").allTextContents();
  await playground.button("Function").click();
  assert.deepEqual(await names(), ["hot:2", "main", "small:1"]);
  await playground.button("Calls").click();
  assert.equal((await names()).at(-1), "main");
  await playground.button("Calls").click();
  assert.equal((await names())[0], "main");
});

test("settings reach the engine, and start at its defaults", async (playground) => {
  const { page } = playground;
  const help = native.spawn(["--help"]).stdout;
  for (const title of await page.locator("#settings label").evaluateAll((labels) => labels.map((it) => it.title))) {
    const [flag, initial] = title.split(", by default ");
    assert.equal(new RegExp(`^  ${flag}(?:=\\S+  \\(default: (.+)\\))?$`, "m").exec(help)[1] ?? "false", initial, flag);
  }
  await playground.button("Settings").click();
  await page.getByLabel("Node budget of a caller").fill("5");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("#settings-count").textContent(), "1");
  await playground.run(HOT);
  assert.match((await playground.cards())[1], /^small:1refused \|.* 5 nodes \| Raise “Node budget of a caller”$/);
});

test("Compare sets two inliners' trees side by side", async (playground) => {
  await playground.write(HOT);
  await playground.tab("Comparison");
  await playground.page.getByLabel("First setting").selectOption("Graph inliner");
  await playground.page.getByLabel("Second setting").selectOption("No inlining");
  await playground.button("Compare").click();
  await playground.ended();
  const [graph, none] = await playground.panel.locator(".side").all();
  assert.match((await playground.cards(graph))[1], /^small:1 \|.*✓ inlined: (?!within the budget)/);
  assert.match((await playground.cards(none)).join("\n"), /^hot \| \d+ nodes \| \d+ bytes of code$/);
});

test("a link carries source and settings and runs nothing, and a reload keeps the text", async (playground) => {
  const { page } = playground;
  await playground.write("print('shared ✓')");
  await playground.button("Settings").click();
  await page.getByLabel("Inliner").selectOption("greedy");
  await playground.button("Copy link").click();
  await playground.notice.getByText("It carries the source").waitFor();
  const link = page.url();
  await playground.write("print('mine')");

  await playground.visit(link);
  assert.equal(await playground.editor.textContent(), "print('shared ✓')");
  assert.equal(await page.getByLabel("Inliner").inputValue(), "greedy");
  assert.deepEqual([await playground.output.textContent(), await playground.status.textContent()], ["", ""]);
  await playground.run();
  assert.equal(await playground.output.textContent(), "shared ✓\n");

  await playground.visit(playground.url);
  assert.equal(await playground.editor.textContent(), "print('mine')");
});

test("a damaged link or saved state gets a clear message", async (playground) => {
  const draft = { language: "lua", source: "print(1)", settings: {} };
  for (const [hash, message] of [
    [linkTo(draft).slice(0, -6), "This link is damaged: it may have been cut short"],
    [linkTo(draft, 2), "This link has format version 2"],
    ["#v1.%%%", "This link is damaged: it may have been cut short"],
    [linkTo({ ...draft, source: 5 }), "This link is damaged: “source” is invalid."],
    [linkTo({ ...draft, settings: { events: "x" } }), "This link is damaged: “settings.events” is unknown."],
    [linkTo({ ...draft, source: " ".repeat(3 << 20) }), "This link is damaged: it holds more than 2 MB."],
    [linkTo({ ...draft, language: "cobol" }), "That program is in “cobol”"],
  ]) {
    await playground.page.goto(playground.url + hash);
    await playground.notice.getByRole("alert").filter({ hasText: message }).waitFor();
  }
  await playground.page.evaluate(() => localStorage.setItem("trufa-playground", "{"));
  await playground.visit(playground.url);
  assert.match(await playground.notice.textContent(), /^The saved program cannot be restored: it is not JSON\./);
  assert.match(await playground.editor.textContent(), /^local Shape/);
});

test("a native run's events get the same views, and its source links them", async (playground) => {
  await playground.drop({ "run.jsonl": nativeEvents(["--event-listings"]) });
  await playground.notice.getByText("Drop invalidation.lua here too").waitFor();
  await playground.drop({ "invalidation.lua": fs.readFileSync(path.join(root, "tests/programs/invalidation.lua"), "utf8") });
  await playground.editor.getByText("Compiled code meets").waitFor();
  await playground.moment("line 17 replaced Shape.area, invalidating measure").click();
  assert.equal(await playground.currentLine(), "function Shape:area() return self.side end");
  assert.match((await playground.cards())[1], /^Shape:area:4 \|.*inlined/);
  for (const [tab, text] of [["Nodes", "AddInt"], ["IR", "= mul"], ["Profile", "measure:6"]]) {
    await playground.tab(tab);
    assert.ok((await playground.panel.textContent()).includes(text), tab);
  }
});

test("a damaged events file gets a clear message", async (playground) => {
  const events = nativeEvents([]);
  const lines = events.trimEnd().split("\n");
  for (const [text, message] of [
    ["", "bad.jsonl is not an events file"],
    ['{"format":"trufa-events","version":9}', "bad.jsonl has format version 9"],
    ["\u0000\u0001binary", "bad.jsonl is not an events file"],
    [`${HEADER}{"event":"from the future"}\n`, "bad.jsonl holds no events"],
    [`${HEADER}${lines[1].replace('"line":0', '"line":"x"')}`, "bad.jsonl is damaged at line 2: “target.source.line” is invalid"],
    [events.slice(0, -20), `bad.jsonl is damaged at line ${lines.length}: it is not a JSON object`],
  ]) {
    await playground.drop({ "bad.jsonl": text });
    await playground.notice.getByRole("alert").filter({ hasText: message }).waitFor();
  }
  assert.equal(await playground.moment("replaced Shape.area, invalidating measure").count(), 1);
});

test("source, output and names stay text", async (playground) => {
  const markup = "<img src=x><b>bold</b>";
  await playground.run(`local t = { ["${markup}"] = function(n) return n + 1 end }
for i = 1, 20000 do t["${markup}"](i) end
print("${markup}") error("${markup}")`);
  assert.equal(await playground.output.textContent(), `${markup}\nmain.lua:3: ${markup}`);
  await playground.drop({ "names.jsonl": nativeEvents(["--event-listings"]).replaceAll(/measure|Shape.area|invalidation\.lua/g, markup) });
  await playground.lane(markup).first().waitFor();
  for (const name of TABS.slice(0, -1)) {
    await playground.tab(name);
    assert.equal(await playground.page.locator("main img, #notice img, b:text('bold')").count(), 0, name);
  }
  assert.ok((await playground.panel.textContent()).includes(markup));
});

test("the keyboard alone reaches Run, a mark and the tabs", async (playground) => {
  const { keyboard } = playground.page;
  const pressUntil = async (key, locator) => {
    for (let presses = 0; !(await locator.evaluate((it) => it === document.activeElement)); presses++) {
      assert.ok(presses < 30, `${key} never reached ${locator}`);
      await keyboard.press(key);
    }
  };
  await pressUntil("Tab", playground.button("Run"));
  await keyboard.press("Enter");
  await playground.ended();
  await pressUntil("Tab", playground.lane("main").getByRole("button"));
  await pressUntil("ArrowDown", playground.lane("total").getByRole("button", { name: "replaced Shape.area" }));
  await keyboard.press("Enter");
  assert.match(await playground.currentLine(), /^function Shape:area\(\) return self:width\(\) \* 2/);
  await pressUntil("Tab", playground.page.getByRole("tab", { name: "Inlining tree" }));
  await keyboard.press("ArrowRight");
  await playground.page.getByRole("tabpanel", { name: "Nodes" }).waitFor();
});

test("no view is wider than a phone, and the dark scheme is dark", async (playground) => {
  const { page } = playground;
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await playground.run();
  for (const name of TABS) {
    await playground.tab(name);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
  }
  const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.ok(colour.match(/\d+/g).every((channel) => Number(channel) < 64), colour);
});
