// Crates that depend on the last commit by its git URL. Each builds from nothing, so `npm test` leaves them out.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../scripts/lib/browser.js";
import { root } from "../../scripts/lib/paths.js";
import { serve } from "../../scripts/lib/server.js";
import { WASM_TARGET, wasmEnvironment } from "../../scripts/lib/setup.js";
import { codeBlocks, writeCrate } from "../support/crates.js";
import { folderFor, succeed } from "../support/install.js";

const DEPENDENCY = `[dependencies]\ntrufa = { git = "${pathToFileURL(path.resolve(root)).href}" }\n`;
const EXAMPLE = fs.readFileSync(path.join(root, "examples/embed.rs"), "utf8");
const COMPILED_THEN_TOTAL = /^opt done$.*^total 15000000$/ms;

/** Lua's deepest nestings, on a thread with Rust's default stack. */
const DEEPEST = `fn main() {
    let run = || {
        let lua = trufa::Lua::new();
        let apply = lua.create_function(|_, f: trufa::Function| f.call::<()>(&f)).unwrap();
        lua.globals().set("apply", apply).unwrap();
        for source in [
            "apply(apply)",
            "local function f() apply(f) end f()",
            "local function f() string.gsub('a', 'a', f) end f()",
            "local function f() coroutine.wrap(f)() end f()",
            "local function f() return 1 + f() end f()",
            "assert(load('return ' .. ('('):rep(1000)))",
            "assert(load(('if x then '):rep(1000)))",
            "assert(load(('return function() '):rep(1000)))",
        ] {
            println!("{}", lua.load(source).exec().unwrap_err().to_string().contains("stack overflow"));
        }
    };
    std::thread::spawn(run).join().unwrap();
}`;

test("the README's example runs compiled without wasmtime, and an unoptimized engine fits a thread's stack", (t) => {
  const folder = folderFor(t);
  writeCrate(folder, "outside", DEPENDENCY, { "src/main.rs": EXAMPLE, "src/bin/deepest.rs": DEEPEST });
  const { stdout, stderr } = succeed(["cargo", "run", "--bin=outside"], folder);
  assert.match(stdout, COMPILED_THEN_TOTAL);
  assert.doesNotMatch(stderr, /Compiling wasmtime v/);
  assert.equal(succeed(["cargo", "run", "--bin=deepest"], folder).stdout, "true\n".repeat(8));
});

test("with the manual's link flags, the same example runs compiled in Chromium, where a waiting call times out", async (t) => {
  const folder = folderFor(t);
  const [bindgen] = fs.readFileSync(path.join(root, "web/Cargo.toml"), "utf8").match(/^wasm-bindgen = .*\n/m);
  const prelude = `use wasm_bindgen::prelude::wasm_bindgen;
    #[wasm_bindgen] extern "C" { #[wasm_bindgen(js_namespace = console)] fn log(line: &str); }
    macro_rules! println { ($($word:tt)*) => { log(&format!($($word)*)) }; }
    #[wasm_bindgen] pub fn run() { main().unwrap() }
    #[wasm_bindgen] pub fn wait_for_ever() -> js_sys::Promise {
      wasm_bindgen_futures::future_to_promise(async {
        let lua = trufa::Lua::builder().timeout(std::time::Duration::from_millis(50)).build().unwrap();
        let never = lua.create_async_function(|_, ()| std::future::pending::<trufa::Result<()>>()).unwrap();
        Ok(never.call_async::<()>(()).await.unwrap_err().to_string().into())
      })
    }`;
  const futures = 'js-sys = "0.3"\nwasm-bindgen-futures = "0.4"\n';
  writeCrate(folder, "outside", DEPENDENCY + bindgen + futures + codeBlocks("docs/rust.md", "toml").at(-1), {
    "src/lib.rs": EXAMPLE.replace(/^use /m, `${prelude}\nuse `),
    "build.rs": codeBlocks("docs/rust.md", "rust").at(-1),
  });
  succeed(["cargo", "build", "--release", `--target=${WASM_TARGET}`], folder, wasmEnvironment());
  const module = path.join(folder, "target", WASM_TARGET, "release/outside.wasm");
  succeed(["cargo", "run", "--profile=tool", "--package=trufa-bindgen", "--", module, path.join(folder, "site")], root);
  fs.writeFileSync(path.join(folder, "site/index.html"), "<!doctype html><link rel=icon href=data:,>");

  const [server, browser] = [await serve(path.join(folder, "site")), await launchChromium()];
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(`${server.origin}/index.html`);
  const lines = await page.evaluate(async () => {
    const [engine, logged] = [await import("./engine.js"), []];
    await engine.default({ module_or_path: "./engine_bg.wasm" });
    console.log = (line) => logged.push(line);
    engine.run();
    return logged;
  });
  assert.match(lines.join("\n"), COMPILED_THEN_TOTAL);
  assert.equal(await page.evaluate(async () => (await import("./engine.js")).wait_for_ever()), "timed out");
});
