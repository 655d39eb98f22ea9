// Runs `[--no-jit] [--warm] script.lua args…` on the npm package in headless Chromium. It reports the time from importing
// the package to the script's end, which leaves out the browser's own start. `--warm` times a second run in the same
// page: that has a fresh Lua engine, but the browser has optimized the engine's module by then.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { ELAPSED_MARK } from "../scripts/bench/engines.js";
import { launchChromium, SETTLING_MILLISECONDS } from "../scripts/lib/browser.js";
import { root } from "../scripts/lib/paths.js";
import { serve } from "../scripts/lib/server.js";
import { filesIn, luaFiles } from "./lua-files.js";

/** A page has no files, so this stands in for the little of `io` and `package` that the benchmarks need. */
const RUNNER = `
local read, path, words = ...
package.path, arg = path, table.move(words, 1, #words, 0, {})
function package.searchpath(name, templates)
  for template in templates:gmatch("[^;]+") do
    local file = template:gsub("%?", (name:gsub("%.", "/")))
    if read(file) then return file end
  end
end
function io.open(file) return {read = function() return read(file) end, close = function() end} end
local function compile(file) return assert(load((read(file):gsub("^#", "--")), "@" .. file)) end
function loadfile(file) return read(file) and compile(file) end
package.searchers = {package.searchers[1], function(name)
  local file = package.searchpath(name, package.path)
  return file and compile(file), file
end}
compile(words[1])(table.unpack(words, 2))`;

/** @param {{ runner: string, files: Record<string, string>, luaPath: string, words: string[], jit: boolean }} job */
async function runInPage({ runner, files, luaPath, words, jit }) {
  const contents = new Map(Object.entries(files).map(([file, text]) => [file, Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]));
  const start = performance.now();
  /** @type {typeof import("../web/lib/index.js")} */
  const { createLua } = await import(String("/index.js"));
  let output = "";
  const decoder = new TextDecoder();
  const libs = ["package", "coroutine", "table", "io", "os", "string", "math", "utf8", "debug"];
  const lua = await createLua({ libs, jit, stdout: (bytes) => void (output += decoder.decode(bytes, { stream: true })) });
  await lua.call(lua.load(runner), [(/** @type {string} */ file) => contents.get(file.replaceAll(/\/\.(?=\/)/g, "")), luaPath, words]);
  return { output, seconds: (performance.now() - start) / 1000 };
}

const { values: flags, positionals: words } = parseArgs({
  allowPositionals: true,
  options: { "no-jit": { type: "boolean" }, warm: { type: "boolean" } },
});
const jit = !flags["no-jit"];
// A driver of the corpus is given its library's folder, from which it also reads data.
const data = words.slice(1).flatMap((word) => (path.isAbsolute(word) ? filesIn(word) : []));
const files = Object.fromEntries([...luaFiles(), ...data].map((file) => [file, fs.readFileSync(file, "base64")]));
const job = { runner: RUNNER, files, luaPath: `?.lua;${process.env.LUA_PATH ?? ""}`, words, jit };
const server = await serve(path.join(root, "web/dist"), { "/": { body: "<!doctype html>", headers: { "content-type": "text/html" } } });
const browser = await launchChromium();
try {
  const page = await browser.newPage();
  await page.goto(server.origin);
  const run = async () => {
    await page.waitForTimeout(SETTLING_MILLISECONDS);
    return page.evaluate(runInPage, job);
  };
  if (flags.warm) await run();
  const { output, seconds } = await run();
  process.stdout.write(output);
  console.error(`${ELAPSED_MARK}${seconds}`);
} finally {
  await browser.close();
  server.close();
}
