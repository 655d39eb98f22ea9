// The packed tarball, in an empty folder: in Node, under the type checker, and through bundlers.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import * as vite from "vite";
import webpack from "webpack";
import { root } from "../scripts/lib/paths.js";
import { launchChromium } from "../scripts/lib/browser.js";
import { assertNoLocalPaths, checkPackage, emptyFolder, npmInstall, OUTCOME, PROGRAM, succeed } from "./support/install.js";
import { serve } from "../scripts/lib/server.js";

const folder = emptyFolder();
after(() => fs.rmSync(folder, { recursive: true }));
succeed(["npm", "pack", "--ignore-scripts", "--pack-destination", folder], root);
npmInstall(folder, path.join(folder, fs.readdirSync(folder)[0]));

const write = (name, text) => fs.writeFileSync(path.join(folder, name), text);

function checkTypes(file, ...flags) {
  const tsc = path.join(root, "node_modules/typescript/bin/tsc");
  succeed([process.execPath, tsc, "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", ...flags, file], folder);
}

test("the package and its command run a hot loop compiled", () => checkPackage(folder));

const installed = (...names) => path.join(folder, "node_modules/trufa", ...names);
const read = (name) => fs.readFileSync(installed(name), "utf8");
const PACKAGE_ENGINE = installed("web/dist/trufa/engine_bg.wasm");
const PLAYGROUND_ENGINES = fs
  .readdirSync(installed("dist/assets"))
  .filter((name) => name.endsWith(".wasm"))
  .map((name) => installed("dist/assets", name));

test("no engine names a folder of the machine that built it", () => {
  assert.equal(PLAYGROUND_ENGINES.length, 2);
  for (const engine of [PACKAGE_ENGINE, ...PLAYGROUND_ENGINES]) assertNoLocalPaths(engine);
});

/** The messages of an engine's panics name some of its crates, which is evidence apart from Cargo's. */
function assertNoticesCover(engine, notices) {
  const named = [...fs.readFileSync(engine, "latin1").matchAll(/crates[\\/]([\w-]+)-(\d[\d.]+)[\\/]src/g)];
  assert.notEqual(named.length, 0);
  for (const [, name, version] of named) {
    assert.ok(notices.includes(`\n- ${name} ${version} (`), `${name} is not listed`);
    assert.match(notices, new RegExp(`^## (.*, )?${name}(, .*)?\n\n~+text\n`, "m"), `${name} has no text`);
  }
}

test("the engine comes with the notices of its crates, and of no others", () => {
  const notices = read("web/dist/licenses.md");
  assertNoticesCover(PACKAGE_ENGINE, notices);
  assert.match(notices, /Permission is hereby granted/);
  assert.match(notices, /^# Rust's standard library$/m);
  assert.doesNotMatch(notices, /^- (cranelift-codegen|num-bigint|syn) /m);
});

test("the playground comes with the notices of its engines, its libraries and its fonts", () => {
  const notices = read("dist/licenses.md");
  for (const engine of PLAYGROUND_ENGINES) assertNoticesCover(engine, notices);
  for (const name of ["@codemirror/view", "d3-scale", "valibot", "@fontsource-variable/inter", "@fontsource-variable/jetbrains-mono"]) {
    assert.match(notices, new RegExp(`^## ${name}\\b`, "m"));
  }
  assert.match(notices, /SIL OPEN FONT LICENSE/);
});

test("the package and the crates have one version and one licence", () => {
  const { version, license } = JSON.parse(read("package.json"));
  const manifest = fs.readFileSync(path.join(root, "Cargo.toml"), "utf8");
  assert.equal(/^version = "(.*)"$/m.exec(manifest)[1], version);
  assert.equal(/^license = "(.*)"$/m.exec(manifest)[1], license);
  assert.match(read("LICENSE"), /^MIT License/);
});

test("the manual's example runs, and has types", () => {
  const [, example] = /```js\n([^]*?)```/.exec(fs.readFileSync(path.join(root, "docs/javascript.md"), "utf8"));
  write("example.js", example);
  assert.equal(succeed([process.execPath, "example.js"], folder).stdout, "7\n");
  write("typed.ts", `${PROGRAM}// @ts-expect-error\nawait createLua({ engine: { inliningPolicy: "best" } });`);
  checkTypes("typed.ts");
});

test("the types need no dom library, and take typed callbacks, readonly arguments and typed results", () => {
  fs.copyFileSync(path.join(root, "tests/package/typed.ts"), path.join(folder, "node-typed.ts"));
  checkTypes("node-typed.ts", "--lib", "es2022", "--types", "node", "--typeRoots", path.join(root, "node_modules/@types"));
});

/** CommonJS has no `await` at the top. */
const inFunction = (program, report) => program.replace(/^let compiled/m, "void (async () => {\n$&") + `${report}})();`;
const EMBEDDED = `import { wasm } from "trufa/embedded";\n${PROGRAM.replace("createLua({", "createLua({ wasm,")}`;

const BUNDLERS = {
  async esbuild(entry, outfile, platform) {
    await esbuild.build({ entryPoints: [entry], outfile, bundle: true, platform, logLevel: "error" });
  },
  async webpack(entry, outfile, platform) {
    const output = { path: path.dirname(outfile), filename: path.basename(outfile) };
    const stats = await promisify(webpack)({ mode: "none", entry, output, target: platform === "node" ? "node" : "web" });
    assert.deepEqual([...stats.compilation.errors, ...stats.compilation.warnings], []);
  },
};

async function bundle(bundler, platform, source) {
  const out = fs.mkdtempSync(path.join(folder, "bundle-"));
  const entry = path.join(out, "entry.js");
  const outfile = path.join(out, platform === "node" ? "out/main.cjs" : "out/main.js");
  fs.writeFileSync(entry, source);
  await BUNDLERS[bundler](entry, outfile, platform);
  return outfile;
}

const RECIPES = [
  ["esbuild", "with trufa/embedded", EMBEDDED],
  ["webpack", "with trufa/embedded", EMBEDDED],
  ["webpack", "as it is", PROGRAM],
];

for (const [bundler, how, program] of RECIPES) {
  test(`${bundler} bundles it for Node as CommonJS, ${how}`, async () => {
    const outfile = await bundle(bundler, "node", inFunction(program, "console.log(outcome);"));
    assert.equal(succeed([process.execPath, outfile], folder).stdout, `${OUTCOME}\n`);
  });

  test(`${bundler} bundles it for a page, ${how}`, async (t) => {
    const site = path.dirname(await bundle(bundler, "browser", inFunction(program, "document.title = outcome;")));
    fs.writeFileSync(path.join(site, "index.html"), '<link rel="icon" href="data:,"><script src="./main.js"></script>');
    const server = await serve(site);
    const browser = await launchChromium();
    t.after(() => Promise.all([browser.close(), server.close()]));
    const page = await browser.newPage();
    await page.goto(`${server.origin}/index.html`);
    await page.waitForFunction("document.title");
    assert.equal(await page.title(), OUTCOME);
  });
}

test("a bundle that lacks the engine says what to do", async () => {
  const outfile = await bundle("esbuild", "node", inFunction(PROGRAM, ""));
  const { stderr } = spawnSync(process.execPath, [outfile], { encoding: "utf8" });
  assert.match(stderr, /cannot load the Lua engine: .*\nIf a bundler .*"trufa\/embedded"/);
});

/** Loads a Wasm file as that platform does. */
const compiled = ({ path: file }) => ({
  contents: `export default new WebAssembly.Module(process.getBuiltinModule("fs").readFileSync(${JSON.stringify(file)}));`,
});

test("for Cloudflare Workers the engine is imported as a module, and nothing of Node is", async () => {
  write("worker.js", `${PROGRAM}console.log(outcome);`);
  const plugins = [{ name: "compiled", setup: (build) => build.onLoad({ filter: /\.wasm$/ }, compiled) }];
  const options = { bundle: true, format: "esm", conditions: ["workerd"], plugins, absWorkingDir: folder };
  await esbuild.build({ ...options, entryPoints: ["worker.js"], outfile: "worker-bundle.js" });
  assert.equal(succeed([process.execPath, "worker-bundle.js"], folder).stdout, `${OUTCOME.replace("true", "false")}\n`);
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
