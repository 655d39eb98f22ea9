// Installing the product as a user would, in an empty folder outside the checkout.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { root } from "../../scripts/lib/paths.js";
import { HOT_LOOP, HOT_SUM } from "../package/support.js";

export function emptyFolder() {
  return fs.mkdtempSync(path.join(os.tmpdir(), "trufa-install-"));
}

/** An empty folder that lasts as long as this test. */
export function folderFor(t) {
  const folder = emptyFolder();
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs a command that must succeed. Under `npm test`, npm's own variables would point it back at the checkout. */
export function succeed([program, ...words], cwd, variables = process.env) {
  const env = Object.fromEntries(Object.entries(variables).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)));
  const { status, stdout, stderr } = spawnSync(program, words, { cwd, env, encoding: "utf8", shell: program === "npm" && process.platform === "win32" });
  assert.equal(status, 0, `${program} ${words.join(" ")}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

export function npmInstall(folder, source) {
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  succeed(["npm", "install", "--no-audit", "--no-fund", source], folder);
}

/** Fails if a module names a source file by a folder of this machine. */
export function assertNoLocalPaths(file) {
  const text = fs.readFileSync(file, "latin1");
  assert.match(text, /crates[\\/][\w-]+-\d[\d.]+[\\/]src/, `${file} has no remapped path`);
  assert.equal(text.match(/.{0,40}(registry[\\/]src|rustlib[\\/]src).{0,40}/s)?.[0], undefined);
  assert.ok(!text.includes(path.join(root, "src")), `${file} names the checkout`);
}

export function checkCommand(words, folder) {
  const source = `print((function() ${HOT_LOOP} end)())`;
  const { stdout, stderr } = succeed([...words, "--stats", "--background-compilation=false", "-e", source], folder);
  assert.equal(stdout, `${HOT_SUM}\n`);
  assert.match(stderr, /Compiled [1-9]\d* \|Entered [1-9]/);
}

/** A module that leaves the hot loop's result, and whether it was compiled, in `outcome`. */
export const PROGRAM = `import { createLua } from "trufa";
let compiled = false;
const lua = await createLua({ onEvent: (event) => void (compiled ||= event.event === "opt done") });
const [sum] = await lua.run(${JSON.stringify(HOT_LOOP)});
lua.close();
const outcome = sum + " " + compiled;
`;
export const OUTCOME = `${HOT_SUM} true`;

export function checkPackage(folder) {
  fs.writeFileSync(path.join(folder, "program.js"), `${PROGRAM}console.log(outcome);`);
  assert.equal(succeed([process.execPath, "program.js"], folder).stdout, `${OUTCOME}\n`);
  checkCommand(["npm", "exec", "--no", "--", "trufa"], folder);
}
