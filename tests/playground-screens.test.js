// The playground on small screens.

import assert from "node:assert/strict";
import { isInSight, playgroundTests } from "./support/playground.js";

const test = playgroundTests();

test("at 1280×800 the first lesson's line 23 is in sight", async (playground) => {
  await playground.page.setViewportSize({ width: 1280, height: 800 });
  await playground.run();
  assert.ok(await isInSight(playground.editor.locator(".cm-line", { hasText: "self:width() * 2" })));
  assert.ok(await isInSight(playground.editor.locator(".cm-line").first()));
});

test("at 1366×657 the tabs have more than a third of the height", async (playground) => {
  await playground.page.setViewportSize({ width: 1366, height: 657 });
  await playground.run();
  const { y, height } = await playground.panel.boundingBox();
  assert.ok(height > 657 / 3 && y + height <= 657, `${height} from ${y}`);
});

test("each splitter resizes its panes, by the mouse and by the keys, and a double click undoes that", async (playground) => {
  const { page } = playground;
  for (const [name, pane, side, key] of [
    ["Height of the program", playground.output, "height", "ArrowUp"],
    ["Height of the timeline", playground.panel, "height", "ArrowUp"],
    ["Width of the program", playground.panel, "width", "ArrowLeft"],
  ]) {
    const bar = page.getByRole("separator", { name });
    const size = async () => Math.round((await pane.boundingBox())[side]);
    const before = await size();
    const box = await bar.boundingBox();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x - 100, y - 100);
    await page.mouse.up();
    assert.ok(Math.abs((await size()) - before - 100) <= 1, name);
    await bar.press(key);
    assert.ok((await size()) > before + 110, name);
    await bar.dblclick();
    assert.equal(await size(), before, name);
  }
});

test("on a phone a notice is in sight, Settings closes, and a choice does not move the page", async (playground) => {
  const { page } = playground;
  await page.setViewportSize({ width: 390, height: 664 });
  await playground.run();
  await playground.tab("Profile");
  const row = playground.panel.getByRole("rowheader", { name: "survey" });
  await row.scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => scrollY);
  await row.click();
  await playground.button("Copy link").click();
  await playground.notice.getByText("It carries the source").waitFor();
  assert.ok(await isInSight(playground.notice.getByRole("status")));
  assert.ok(scrolled > 500 && (await page.evaluate(() => scrollY)) > 500);

  await playground.button("Settings").click();
  await playground.button("Restore defaults").scrollIntoViewIfNeeded();
  assert.ok(await isInSight(playground.button("Close settings")));
  await playground.button("Close settings").click();
  assert.equal(await page.locator("#settings").isVisible(), false);
});
