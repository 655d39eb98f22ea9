// The JavaScript examples, as their users run them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { test } from "node:test";
import { launchChromium } from "../scripts/lib/browser.js";
import { root } from "../scripts/lib/paths.js";
import { serve } from "../scripts/lib/server.js";

test("the game draws, steers and scores", async (t) => {
  const server = await serve(root);
  const browser = await launchChromium();
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(`${server.origin}/examples/game/index.html`);
  const isPaddleAt = (x) => page.waitForFunction(`document.querySelector("canvas").getContext("2d").getImageData(${x}, 348, 70, 1).data.every(Boolean)`);
  await isPaddleAt(205);
  await page.keyboard.down("ArrowLeft");
  await isPaddleAt(0);
  await page.getByText(/Score: [1-9]/).waitFor();
  assert.match(await page.textContent("output"), /^Score: \d+$/);
});

test("the service keeps each tenant within its limits", async (t) => {
  const service = spawn(process.execPath, [path.join(root, "examples/service.js"), "0"], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => service.kill());
  const [origin] = /http\S+/.exec(String(await once(service.stdout, "data")));
  const send = async (method, tenant, body) => {
    const response = await fetch(`${origin}/${tenant}`, { method, body });
    return [response.status, await response.json()];
  };
  const scripts = {
    shop: `return function(order)
      local ok, rate = pcall(rate, order.currency)
      return { total = ok and order.price * rate or json.null, problem = not ok and rate.code or nil, notes = json.array() }
    end`,
    spinner: "return function() while true do end end",
    hog: "return function() local t = {} while true do t[#t + 1] = ('x'):rep(1e5) end end",
  };
  for (const [tenant, script] of Object.entries(scripts)) assert.deepEqual(await send("PUT", tenant, script), [200, { deployed: tenant }]);

  const answers = await Promise.all([
    send("POST", "spinner", "null"),
    send("POST", "hog", "null"),
    send("POST", "shop", '{"price": 21, "currency": "CHF"}'),
    send("POST", "shop", '{"price": 21, "currency": "XYZ"}'),
  ]);
  assert.deepEqual(answers.slice(0, 2).map(([status, { error }]) => [status, error]), [[422, "interrupted"], [422, "memory"]]);
  assert.match(answers[0][1].traceback, /spinner.lua:1: in function/);
  assert.deepEqual(answers.slice(2), [[200, { total: 42, notes: [] }], [200, { total: null, problem: "NOT_FOUND", notes: [] }]]);

  const mistakes = [["PUT", "shop", "return +"], ["PUT", "shop", "return 1"], ["POST", "shop", "{"], ["POST", "nobody", "1"]];
  for (const [index, mistake] of mistakes.entries()) assert.equal((await send(...mistake))[0], [422, 422, 400, 404][index]);
});
