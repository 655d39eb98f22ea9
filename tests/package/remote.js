// The scenarios in a browser, for a driver outside it. A page imports this file, and a Worker runs it.

import { attempt, titles } from "./runner.js";

export { titles };

const engine = fetch("/web/dist/trufa/engine_bg.wasm").then((response) => response.arrayBuffer());
let worker;

export async function attemptHere({ title, lacks }) {
  return attempt(title, await engine, lacks);
}

export function attemptInWorker(request) {
  worker ??= new globalThis.Worker(import.meta.url, { type: "module" });
  worker.postMessage(request, []);
  return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data), { once: true }));
}

// Firefox's name for it.
globalThis.gc ??= globalThis.TestUtils?.gc;

if (globalThis.WorkerGlobalScope) {
  globalThis.addEventListener("message", async ({ data }) => globalThis.postMessage(await attemptHere(data), []));
}
