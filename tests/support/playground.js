// Serves the built playground, and drives its page as a user would.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { after, before, test } from "node:test";
import zlib from "node:zlib";
import { commandFor } from "../../scripts/lib/paths.js";
import { launchChromium } from "../../scripts/lib/browser.js";

export const SERVE = [...commandFor("trufa", "node"), "--playground"];

const VIEWPORT = { width: 1440, height: 900 };

export const linkTo = (draft, version = 1) => `#v${version}.${zlib.deflateSync(JSON.stringify(draft)).toString("base64url")}`;

/** Starts a command that prints the page's address. `stop` ends it with its children. */
export async function serve([program, ...words] = SERVE, options = {}) {
  const env = { ...process.env, PORT: "0", ...options.env };
  const child = spawn(program, words, { ...options, env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await Promise.race([once(readline.createInterface(child.stdout), "line"), once(child, "exit")]);
  const url = /http:\/\/localhost:\d+\//.exec(line)?.[0];
  assert.ok(url, `the server gave ${line}`);
  return { url, stop: () => process.kill(-child.pid) };
}

export class Playground {
  /** Console errors, uncaught exceptions, failed requests and requests to other hosts. */
  faults = [];

  constructor(page, url) {
    this.page = page;
    this.url = url;
    this.output = page.getByRole("region", { name: "Output", exact: true });
    this.timeline = page.getByRole("region", { name: "Timeline", exact: true });
    this.tree = page.getByRole("region", { name: "Inlining tree", exact: true });
    this.editor = page.getByRole("textbox", { name: "Source" });
    this.language = page.getByRole("combobox", { name: "Language" });
    this.programs = page.getByRole("combobox", { name: "Program or example" });
    this.saveStatus = page.locator("#save-status");
    this.dialog = page.getByRole("dialog");
    this.panel = page.getByRole("tabpanel");
    this.details = this.timeline.getByRole("group", { name: "Details" });
    this.status = page.locator("#status");
    this.notice = page.locator("#notice");
    const { origin } = new URL(url);
    page.on("console", (message) => message.type() === "error" && this.faults.push(message.text()));
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.context().on("request", (it) => new URL(it.url()).origin === origin || this.faults.push(it.url()));
    page.context().on("response", (it) => it.status() >= 400 && this.faults.push(`${it.status()} ${it.url()}`));
  }

  static async open(browser, url, options = {}) {
    const context = await browser.newContext({ viewport: VIEWPORT, ...options });
    context.setDefaultTimeout(45_000);
    const playground = new Playground(await context.newPage(), url);
    await playground.visit(url);
    return playground;
  }

  async visit(url) {
    // Going straight to the same address would be a reload, and to another fragment of it would load nothing.
    await this.page.goto("about:blank");
    await this.page.goto(url);
    await this.page.locator("#run:enabled").waitFor();
  }

  async reload() {
    await this.page.reload();
    await this.page.locator("#run:enabled").waitFor();
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** An entry in the timeline's list of events. */
  moment(text) {
    return this.timeline.getByRole("list", { name: "What happened" }).getByRole("button").filter({ hasText: text });
  }

  lane(name) {
    return this.timeline.getByRole("group", { name: `Lane of ${name}`, exact: true });
  }

  async tab(name) {
    await this.page.getByRole("tab", { name, exact: true }).click();
  }

  async chooseLanguage(label) {
    await this.language.selectOption({ label });
  }

  /** Opens an example, or one of the user's programs. */
  async choose(label) {
    await this.programs.selectOption({ label });
  }

  chosen() {
    return this.programs.locator("option:checked").textContent();
  }

  listed(group) {
    return this.programs.locator(`optgroup[label="${group}"] option`).allTextContents();
  }

  ownPrograms() {
    return this.listed("Your programs");
  }

  async rename(name) {
    await this.button("Rename").click();
    await this.dialog.getByLabel("Name", { exact: true }).fill(name);
    await this.page.keyboard.press("Enter");
    await this.page.locator("dialog").waitFor({ state: "detached" });
  }

  async delete() {
    await this.button("Delete").click();
    await this.dialog.getByRole("button", { name: "Delete" }).click();
    await this.page.locator("dialog").waitFor({ state: "detached" });
  }

  async chooseInliner(name) {
    await this.button("Settings").click();
    await this.page.getByLabel("Inliner").selectOption(name);
    await this.page.keyboard.press("Escape");
  }

  /** The language, the lines that the editor has drawn, and the settings that the form marks as changed. */
  async draft() {
    const lines = await this.editor.locator(".cm-line").allTextContents();
    const settings = await this.page.locator("#settings .changed [name]").evaluateAll((inputs) =>
      inputs.map((it) => [it.name, { checkbox: it.checked, number: it.valueAsNumber }[it.type] ?? it.value]),
    );
    return { language: await this.language.inputValue(), source: lines.join("\n"), settings: Object.fromEntries(settings) };
  }

  /** A menu that can be searched. */
  picker(name) {
    return this.page.getByRole("combobox", { name, exact: true });
  }

  /** Opens such a menu, and gives its options. */
  async search(name, text = "") {
    await this.picker(name).click();
    await this.page.getByRole("searchbox").fill(text);
    return this.page.getByRole("listbox", { name, exact: true }).getByRole("option");
  }

  /** Chooses the first option whose label starts so. */
  async pick(name, start) {
    const options = await this.search(name, start);
    const index = (await options.allTextContents()).findIndex((text) => text.startsWith(start));
    assert.ok(index >= 0, `${name} has no ${start}`);
    await options.nth(index).click();
  }

  chooseCompilation(start) {
    return this.pick("Compilation", `${start},`);
  }

  async clickLine(text) {
    await this.editor.locator(".cm-line", { hasText: text }).click();
  }

  async write(source) {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+A");
    await this.page.keyboard.insertText(source);
  }

  async run(source) {
    if (source !== undefined) await this.write(source);
    await this.button("Run").click();
    await this.ended();
  }

  async ended() {
    await this.status.filter({ hasText: /^(Finished|Stopped|Failed|Compared|Read) / }).waitFor();
  }

  /** Drops files, given as their names and texts, on the editor. */
  async drop(files) {
    const dataTransfer = await this.page.evaluateHandle((entries) => {
      const transfer = new DataTransfer();
      for (const [name, text] of entries) transfer.items.add(new File([text], name));
      return transfer;
    }, Object.entries(files));
    await this.editor.dispatchEvent("drop", { dataTransfer });
  }

  /** Drops a file too long to send, made of `start`, `count` copies of `middle`, and `end`. */
  async dropRepetitive(name, { start, middle, count, end = "" }) {
    const dataTransfer = await this.page.evaluateHandle((it) => {
      const transfer = new DataTransfer();
      const block = new Blob([it.middle]);
      transfer.items.add(new File([it.start, ...Array.from({ length: it.count }, () => block), it.end], it.name));
      return transfer;
    }, { name, start, middle, count, end });
    await this.editor.dispatchEvent("drop", { dataTransfer });
  }

  /** The tree's cards, each as its lines joined by ` | `. */
  cards(within = this.tree) {
    return within.locator(".card").evaluateAll((cards) => cards.map((card) => [...card.children].map((it) => it.textContent).join(" | ")));
  }

  /** The notes in the editor, by the text of their lines. */
  async notes() {
    const entries = await this.editor.locator("[data-note]").evaluateAll((lines) => lines.map((it) => [it.textContent.trim(), it.dataset.note]));
    return Object.fromEntries(entries);
  }

  /** The profile's table, as an object of cells for each function, in its order. */
  profileRows() {
    return this.panel.getByRole("table").evaluate((table) => {
      const [titles, ...rows] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
      return Object.fromEntries(rows.map((cells) => [cells[0], Object.fromEntries(cells.map((cell, index) => [titles[index], cell]))]));
    });
  }

  async currentLine() {
    return (await this.editor.locator(".cm-activeLine").textContent()).trim();
  }
}

/** Whether some of an element can be seen: it is in the window, and not scrolled out of its pane or covered. */
export function isInSight(locator) {
  return locator.evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + Math.min(width / 2, 20), top + Math.min(height / 2, 20)));
  });
}

/**
 * Gives a `test` whose body gets the page, and which fails on any fault there. Starting a page is slow, so
 * tests share one. It is loaded afresh for each, with nothing saved, unless `reloads` is false.
 */
export function playgroundTests({ reloads = true } = {}) {
  let browser, server, playground;
  before(async () => {
    server = await serve();
    browser = await launchChromium();
  });
  after(async () => {
    server?.stop();
    await browser?.close();
  });
  return (name, body) =>
    test(name, async () => {
      if (playground && reloads) {
        await playground.page.evaluate(() => localStorage.clear());
        await playground.page.setViewportSize(VIEWPORT);
        await playground.visit(server.url);
      }
      playground ??= await Playground.open(browser, server.url);
      await body(playground);
      assert.deepEqual(playground.faults.splice(0), []);
    });
}

/** Stops a running program that printed "spinning" and loops on line 3, then runs one that prints 42. */
export async function checkStopsSpinning(playground, next) {
  await playground.moment("compiled main <loop@3>").waitFor();
  await playground.button("Stop").click();
  await playground.ended();
  assert.match(await playground.status.textContent(), /^Stopped/);
  assert.equal(await playground.output.textContent(), "spinning\n");
  assert.equal(await playground.moment("compiled main <loop@3>").count(), 1);
  await playground.run(next);
  assert.equal(await playground.output.textContent(), "42\n");
}
