// The playground never loses the user's programs: not to examples, links, files, undo, other tabs or failing storage.

import assert from "node:assert/strict";
import fs from "node:fs";
import { linkTo, Playground, playgroundTests } from "./support/playground.js";

const test = playgroundTests();
const OLD_KEY = "trufa-playground";
const THEIRS = { language: "lua", source: "print('theirs')", settings: {} };
const MINE = { language: "mini", source: 'print("mine");', settings: { inliningPolicy: "greedy" } };

const released = (name) => fs.readFileSync(new URL(`released/${name}`, import.meta.url), "utf8");
const stored = ({ page }) => page.evaluate(() => ({ ...localStorage }));
const store = ({ page }, entries) => page.evaluate((all) => void Object.assign(localStorage, all), entries);
const shows = (playground, text) => playground.saveStatus.filter({ hasText: text }).waitFor();

async function writeMine(playground) {
  await playground.button("New").click();
  await playground.write(MINE.source);
  await playground.chooseLanguage("Mini");
  await playground.chooseInliner("greedy");
  await playground.rename("Mine");
}

/** Checks, on a page loaded afresh, every program in the menu. */
async function checkSaved(playground, expected) {
  await playground.visit(playground.url);
  const found = {};
  for (const name of await playground.ownPrograms()) {
    await playground.choose(name);
    found[name] = await playground.draft();
  }
  assert.deepEqual(found, expected);
}

/** Gives a second tab of the same browser. */
function twoTabsTest(name, body) {
  test(name, async (first) => {
    await writeMine(first);
    const second = new Playground(await first.page.context().newPage(), first.url);
    try {
      await second.visit(first.url);
      await body(first, second);
    } finally {
      await second.page.close();
    }
    assert.deepEqual(second.faults, []);
  });
}

/** Leaves no room for one more character. */
function fillStorage({ page }) {
  return page.evaluate(() => {
    let filler = "";
    for (let step = 1 << 23; step >= 1; step /= 2) {
      try {
        localStorage.setItem("filler", filler + "x".repeat(step));
        filler = localStorage.getItem("filler");
      } catch {
        // A smaller step may fit.
      }
    }
  });
}

/** Tries to reload, expects the browser to ask first, and stays. */
async function checkWarnsOnLeaving({ page }) {
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  const dialog = await asked;
  assert.equal(dialog.type(), "beforeunload");
  await dialog.dismiss();
}

test("choosing an example and reloading keeps your program", async (playground) => {
  await writeMine(playground);
  await playground.choose("Recursion");
  await playground.reload();
  assert.equal(await playground.chosen(), "Recursion");
  await checkSaved(playground, { Mine: MINE });
});

test("changing a link's setting, language or text starts a program, and keeps yours", async (playground) => {
  await writeMine(playground);
  const link = playground.url + linkTo(THEIRS);
  await playground.visit(link);
  await playground.reload();
  assert.deepEqual(await playground.draft(), THEIRS);
  assert.deepEqual(await playground.ownPrograms(), ["Mine"]);
  await playground.chooseInliner("off");
  await playground.visit(link);
  await playground.chooseLanguage("Mini");
  await playground.visit(link);
  await playground.write("print(3)");
  await playground.reload();
  assert.equal(await playground.chosen(), "From a link 3");
  await checkSaved(playground, {
    "From a link": { ...THEIRS, settings: { inliningPolicy: "off" } },
    "From a link 2": { ...THEIRS, language: "mini" },
    "From a link 3": { ...THEIRS, source: "print(3)" },
    Mine: MINE,
  });
});

test("a link followed in an open page keeps your program, and Back returns to it", async (playground) => {
  await writeMine(playground);
  await playground.page.goto(playground.url + linkTo(THEIRS));
  await playground.editor.getByText("theirs").waitFor();
  await playground.editor.press("ControlOrMeta+Z");
  assert.deepEqual(await playground.draft(), THEIRS);
  await playground.write("print(3)");
  await playground.page.goBack();
  await playground.editor.getByText("mine").waitFor();
  await checkSaved(playground, { "From a link": { ...THEIRS, source: "print(3)" }, Mine: MINE });
});

test("a reload after Copy link stays in your program", async (playground) => {
  await writeMine(playground);
  await playground.button("Copy link").click();
  await playground.notice.getByText("It carries the source").waitFor();
  await playground.reload();
  assert.equal(await playground.chosen(), "Mine");
});

test("undo straight after a load changes nothing", async (playground) => {
  await writeMine(playground);
  await playground.reload();
  await playground.editor.press("ControlOrMeta+Z");
  assert.deepEqual(await playground.draft(), MINE);
  await checkSaved(playground, { Mine: MINE });
});

test("each program has its own undo, which never reaches another's text", async (playground) => {
  await writeMine(playground);
  await playground.write("oops");
  await playground.choose("A type change");
  const example = await playground.draft();
  await playground.editor.press("ControlOrMeta+Z");
  assert.deepEqual(await playground.draft(), example);
  await playground.choose("Mine");
  await playground.editor.press("ControlOrMeta+Z");
  await checkSaved(playground, { Mine: MINE });
});

test("editing an example starts a program, and leaves the example as it was", async (playground) => {
  await playground.choose("Recursion");
  const example = await playground.draft();
  assert.deepEqual(await stored(playground), {});
  await playground.write("print(1)");
  await playground.choose("Recursion");
  assert.deepEqual(await playground.draft(), example);
  await checkSaved(playground, { "Recursion (edited)": { language: "lua", source: "print(1)", settings: { maxRecursiveInlining: 2 } } });
});

test("a file that is dropped or opened becomes a program, once", async (playground) => {
  await writeMine(playground);
  await playground.drop({ "a.lua": "print(1)" });
  await playground.editor.getByText("print(1)").waitFor();
  await playground.editor.press("ControlOrMeta+Z");
  await playground.page.locator("#file").setInputFiles({ name: "a.lua", mimeType: "text/plain", buffer: Buffer.from("print(2)") });
  await playground.editor.getByText("print(2)").waitFor();
  await playground.drop({ "a.lua": "print(1)" });
  await playground.editor.getByText("print(1)").waitFor();
  const file = { ...MINE, language: "lua" };
  await checkSaved(playground, { "a.lua": { ...file, source: "print(1)" }, "a.lua 2": { ...file, source: "print(2)" }, Mine: MINE });
});

test("programs are renamed, and deleted only when you confirm it", async (playground) => {
  const markup = "<img src=x>";
  await writeMine(playground);
  await playground.button("New").click();
  await playground.page.keyboard.type("x = 1");
  await playground.rename("Mine");
  assert.deepEqual(await playground.ownPrograms(), ["Mine", "Mine 2"]);
  await playground.rename(markup);
  await playground.button("Delete").click();
  assert.equal(await playground.dialog.getByRole("heading").textContent(), `Delete “${markup}”?`);
  await playground.page.keyboard.press("Enter");
  await playground.page.locator("dialog").waitFor({ state: "detached" });
  assert.deepEqual(await playground.ownPrograms(), [markup, "Mine"]);
  await playground.delete();
  assert.equal(await playground.chosen(), "Mine");
  await checkSaved(playground, { Mine: MINE });
});

twoTabsTest("a reload or a close straight after typing loses nothing", async (first, second) => {
  await first.button("Settings").click();
  await first.page.getByLabel("Largest callee to split").fill("");
  await first.page.keyboard.type("7");
  await first.reload();
  await second.button("New").click();
  await second.page.keyboard.type("x = 1");
  await second.page.close();
  await checkSaved(first, {
    Mine: { ...MINE, settings: { ...MINE.settings, splittingMaxCalleeSize: 7 } },
    Untitled: { language: "mini", source: "x = 1", settings: {} },
  });
});

twoTabsTest("choosing and editing an example in a second tab keeps the first tab's program", async (first, second) => {
  await second.choose("A type change");
  await second.write(THEIRS.source);
  await first.programs.getByText("A type change (edited)").waitFor({ state: "attached" });
  await first.reload();
  assert.deepEqual(await first.draft(), MINE);
  await checkSaved(first, { "A type change (edited)": THEIRS, Mine: MINE });
});

twoTabsTest("two tabs that edit one program keep both versions", async (first, second) => {
  await first.write("first");
  await shows(second, "Changed in another tab");
  assert.equal(await second.button("Delete").isDisabled(), true);
  await second.write("second");
  assert.match(await second.notice.textContent(), /^“Mine” was changed in another tab, so this tab's version is now “Mine \(copy\)”/);
  await first.write("first again");
  await checkSaved(first, { Mine: { ...MINE, source: "first again" }, "Mine (copy)": { ...MINE, source: "second" } });
});

twoTabsTest("tabs that take turns at one program make no copy", async (first, second) => {
  await second.write("second");
  await shows(first, "Changed in another tab");
  await first.choose("Mine");
  assert.equal(await first.editor.textContent(), "second");
  await first.rename("Ours");
  await second.programs.getByText("Ours").waitFor({ state: "attached" });
  await second.write("second again");
  await checkSaved(first, { Ours: { ...MINE, source: "second again" } });
});

twoTabsTest("a save that another tab overwrites unseen is saved again", async (first, second) => {
  const [[key, before]] = Object.entries(await stored(second));
  await first.write("first");
  await shows(second, "Changed in another tab");
  // What the second tab writes if the first one's save has not reached it yet.
  const base = JSON.parse(before);
  await store(second, { [key]: JSON.stringify({ ...base, source: "second", revision: "rival", parent: base.revision }) });
  await first.notice.getByText("Mine (copy)").waitFor();
  await checkSaved(first, { Mine: { ...MINE, source: "second" }, "Mine (copy)": { ...MINE, source: "first" } });
});

twoTabsTest("Delete spares what another tab has just written, and an edit brings back what it deleted", async (first, second) => {
  await first.button("Delete").click();
  await second.write("second");
  await shows(first, "Changed in another tab");
  await first.dialog.getByRole("button", { name: "Delete" }).click();
  await first.notice.getByText("was not deleted").waitFor();
  await first.choose("Mine");
  await first.delete();
  await shows(second, "Deleted elsewhere");
  await second.write("back");
  await checkSaved(first, { Mine: { ...MINE, source: "back" } });
});

test("full storage is reported, and the program is held until there is room", async (playground) => {
  await playground.write(`-- ${"long ".repeat(100)}`);
  await writeMine(playground);
  await fillStorage(playground);
  const before = await stored(playground);
  const longer = { ...MINE, source: `${MINE.source} # and a good deal more` };
  await playground.write(longer.source);
  assert.match(await playground.notice.textContent(), /^The browser's storage is full/);
  await playground.choose("Splitting");
  await checkWarnsOnLeaving(playground);
  await playground.choose("Mine (not saved)");
  assert.deepEqual(await playground.draft(), longer);
  assert.match(await playground.saveStatus.textContent(), /^Not saved/);
  assert.deepEqual(await stored(playground), before);
  await playground.choose("A redefined method (edited)");
  await playground.delete();
  await checkSaved(playground, { Mine: longer });
});

test("forbidden storage is reported, and programs last as long as the page", async ({ page, url }) => {
  const playground = await Playground.open(page.context().browser(), url);
  await playground.page.addInitScript(() => {
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("Access is denied", "SecurityError");
      },
    });
  });
  await playground.reload();
  await writeMine(playground);
  assert.match(await playground.notice.textContent(), /^The browser refuses to save your program/);
  await playground.choose("Splitting");
  await playground.choose("Mine (not saved)");
  assert.deepEqual(await playground.draft(), MINE);
  await checkWarnsOnLeaving(playground);
  assert.deepEqual(playground.faults, []);
  await playground.page.context().close();
});

test("what cannot be read is reported, kept as it is, and shown for salvage", async (playground) => {
  await writeMine(playground);
  const [[, good]] = Object.entries(await stored(playground));
  const changed = (fields) => JSON.stringify({ ...JSON.parse(good), ...fields });
  for (const [key, text, fault] of [
    [OLD_KEY, '{"version":1,"source":"print(', "it is not JSON"],
    [`${OLD_KEY}/1`, "null", "its format version is not 2"],
    [`${OLD_KEY}/1`, changed({ version: 3 }), "its format version is not 2"],
    [`${OLD_KEY}/1`, changed({ name: 5 }), "“name” is invalid"],
    [`${OLD_KEY}/1`, changed({ language: "cobol" }), "it is in “cobol”"],
  ]) {
    await store(playground, { [key]: text });
    await playground.visit(playground.url);
    assert.ok((await playground.notice.textContent()).startsWith(`The saved program cannot be restored: ${fault}`), fault);
    assert.deepEqual(await playground.draft(), MINE);
    await playground.choose("Unreadable program");
    assert.equal(await playground.editor.textContent(), text);
    await playground.write("salvaged");
    assert.equal(await playground.chosen(), "Recovered program");
    assert.equal((await stored(playground))[key], text);
    await playground.delete();
    await playground.choose("Unreadable program");
    await playground.delete();
  }
  await checkSaved(playground, { Mine: MINE });
});

/** What was typed and chosen in the page that made the files in released/. */
const RELEASED_STATE = {
  language: "mini",
  source: '# Saved ✓ "whole"\nfn twice(n) { return n * 2; }\nprint(twice(21));',
  settings: { compilationThreshold: 250, inliningPolicy: "greedy", inliningMinFrequency: 0.75, splitting: false },
};
const RELEASED_LINK = {
  language: "lua",
  source: '-- Shared ✓ "whole"\nlocal function twice(n) return n * 2 end\nprint(twice(21))',
  settings: { compilationPolicy: "timed", osrThreshold: 500, inliningPolicy: "graph", graphOrder: "priority", inlineMegamorphicCalls: true },
};

test("a released link opens whole", async (playground) => {
  await playground.visit(playground.url + new URL(released("link-v1.txt").trim()).hash);
  assert.deepEqual(await playground.draft(), RELEASED_LINK);
  await playground.run();
  assert.equal(await playground.output.textContent(), "42\n");
});

test("a released saved state opens whole, and moves to version 2 once", async (playground) => {
  await store(playground, { [OLD_KEY]: released("state-v1.json") });
  await playground.visit(playground.url);
  assert.deepEqual(await playground.draft(), RELEASED_STATE);
  await playground.run();
  assert.equal(await playground.output.textContent(), "42\n");
  assert.deepEqual(Object.values(await stored(playground)).map((text) => JSON.parse(text).version), [2]);
  await checkSaved(playground, { "My program": RELEASED_STATE });

  // A page of the older release may still be open, and save again.
  await store(playground, { [OLD_KEY]: JSON.stringify({ version: 1, ...THEIRS }) });
  await checkSaved(playground, { "My program": RELEASED_STATE, "My program 2": THEIRS });
});

test("a released saved state opens whole even with no room to move it", async (playground) => {
  await store(playground, { [OLD_KEY]: released("state-v1.json") });
  await fillStorage(playground);
  await checkSaved(playground, { "My program": RELEASED_STATE });
  assert.equal((await stored(playground))[OLD_KEY], released("state-v1.json"));
});
