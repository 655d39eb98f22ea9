// The packed tarball, in an empty folder: in Node, under the type checker, and in a Vite app.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import * as vite from "vite";
import { root } from "../scripts/lib/paths.js";
import { launchChromium } from "../scripts/lib/browser.js";
import { checkPackage, emptyFolder, npmInstall, OUTCOME, PROGRAM, succeed } from "./support/install.js";
import { serve } from "../scripts/lib/server.js";

const folder = emptyFolder();
after(() => fs.rmSync(folder, { recursive: true }));
succeed(["npm", "pack", "--ignore-scripts", "--pack-destination", folder], root);
npmInstall(folder, path.join(folder, fs.readdirSync(folder)[0]));

const write = (name, text) => fs.writeFileSync(path.join(folder, name), text);

test("the package and its command run a hot loop compiled", () => checkPackage(folder));

test("the manual's example runs, and has types", () => {
  const [, example] = /```js\n([^]*?)```/.exec(fs.readFileSync(path.join(root, "docs/javascript.md"), "utf8"));
  write("example.js", example);
  assert.equal(succeed([process.execPath, "example.js"], folder).stdout, "7\n");
  write("typed.ts", `${PROGRAM}// @ts-expect-error\nawait createLua({ engine: { inliningPolicy: "best" } });`);
  const tsc = path.join(root, "node_modules/typescript/bin/tsc");
  succeed([process.execPath, tsc, "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "typed.ts"], folder);
});

test("a Vite app needs no configuration, built or in development", async (t) => {
  write("index.html", '<link rel="icon" href="data:,"><script type="module" src="./app.js"></script>');
  write("app.js", `${PROGRAM}document.title = outcome;`);
  const warnings = [];
  const customLogger = { ...vite.createLogger("silent"), warn: (text) => warnings.push(text) };
  await vite.build({ root: folder, configFile: false, customLogger });
  const built = await serve(path.join(folder, "dist"));
  const development = await vite.createServer({ root: folder, configFile: false, customLogger, server: { host: "127.0.0.1", port: 0 } });
  const browser = await launchChromium();
  t.after(() => Promise.all([browser.close(), development.close(), built.close()]));
  await development.listen();
  for (const url of [`${built.origin}/index.html`, development.resolvedUrls.local[0]]) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => warnings.push(error.message));
    await page.goto(url);
    await page.waitForFunction("document.title").catch(() => {});
    assert.deepEqual([await page.title(), warnings], [OUTCOME, []]);
  }
});
