// The npm package in headless Chromium: its scenarios, and what only a browser has.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { root } from "../scripts/lib/paths.js";
import * as subjects from "./package/index.js";
import { HOT_LOOP, HOT_SUM } from "./package/support.js";
import { launchChromium } from "../scripts/lib/browser.js";
import { serve } from "../scripts/lib/server.js";

const ENGINE = "/web/dist/trufa/engine_bg.wasm";
const IMPORTS = { imports: { chai: "/node_modules/chai/index.js", trufa: "/web/dist/index.js" } };

const WORKER = `import { createLua } from "/web/dist/index.js";
  onmessage = async ({ data: { source, wasm } }) => {
    try {
      const events = new Set();
      const lua = await createLua({ wasm, onEvent: ({ event }) => events.add(event) });
      lua.set("each", (visit) => visit());
      postMessage({ results: await lua.run(source), events: [...events] });
    } catch (error) {
      postMessage({ error: error.message });
    }
  };`;

const server = await serve(root, {
  "/page.html": { body: `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify(IMPORTS)}</script>` },
  "/worker.js": { body: WORKER },
  "/strict-worker.js": { body: WORKER, headers: { "content-security-policy": "script-src 'self'" } },
});
const browser = await launchChromium(["--js-flags=--expose-gc", "--enable-precise-memory-info"]);
const page = await browser.newPage();
const requests = [];
const logged = [];
page.on("request", (request) => requests.push(request.url()));
page.on("console", (message) => logged.push(message.text()));
await page.goto(`${server.origin}/page.html`);
after(async () => {
  await browser.close();
  server.close();
});

async function runScenario([subject, name, engine]) {
  const all = await import("/tests/package/index.js");
  await all[subject][name]({ wasmBytes: await (await fetch(engine)).arrayBuffer() });
}

for (const [subject, scenarios] of Object.entries(subjects)) {
  describe(subject, () => {
    for (const name of Object.keys(scenarios)) {
      test(name, { timeout: 120_000 }, () => page.evaluate(runScenario, [subject, name, ENGINE]));
    }
  });
}

function runInWorker(file, source, engine) {
  return page.evaluate(async (it) => {
    const worker = new globalThis.Worker(it.file, { type: "module" });
    const wasm = it.engine && (await WebAssembly.compileStreaming(fetch(it.engine)));
    worker.postMessage({ source: it.source, wasm }, []);
    const { data } = await new Promise((resolve) => worker.addEventListener("message", resolve));
    worker.terminate();
    return data;
  }, { file, source, engine });
}

test("a Worker compiles, recurses deeply, and survives endless calls back in", async () => {
  const source = `local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
    local function nest() return depth(2000) + each(nest) end
    return depth(150000), (pcall(nest)), (function() ${HOT_LOOP} end)()`;
  const { results, events } = await runInWorker("/worker.js", source);
  assert.deepEqual(results, [150_000, false, HOT_SUM]);
  assert.ok(events.includes("opt done"));
});

test("a policy that forbids Wasm altogether gets a clear error", async () => {
  assert.match((await runInWorker("/strict-worker.js", HOT_LOOP)).error, /cannot load the Lua engine: .*Content Security Policy[^]*Add 'wasm-unsafe-eval'/i);
});

test("output goes to the console by default, as text", async () => {
  await page.evaluate(async () => {
    const lua = await (await import("trufa")).createLua();
    await lua.run("print('100%c', 'é')");
    lua.close();
  });
  assert.match(logged.at(-1), /100%c\té$/);
});

test("nothing was loaded from another host", () => {
  assert.ok(requests.includes(server.origin + ENGINE));
  assert.deepEqual(requests.filter((url) => !url.startsWith(server.origin)), []);
});
