// Mini's own Wasm engine, which is fetched when it is first needed.

import { fetchBytes } from "../../../lib/api/web.ts";
import type { Host } from "../../../lib/host.ts";

export interface Engine {
  /** Gives the exit code. The first word is the command's name. */
  runCommand(host: Host, words: string[]): number;
  memory: WebAssembly.Memory;
}

let compiled: WebAssembly.Module | undefined;

async function compile(): Promise<WebAssembly.Module> {
  return WebAssembly.compile(await fetchBytes(new URL("../../../dist/mini/engine_bg.wasm", import.meta.url)));
}

/** A fresh instance, since memory never shrinks and a run may be cut off in the midst of its work. */
export async function createEngine(): Promise<Engine> {
  const [{ default: bindings }, module] = await Promise.all([import("../../../dist/mini/factory.js"), compiled ?? compile()]);
  compiled = module;
  const { runCommand, default: initialize } = bindings();
  const { memory } = await initialize({ module_or_path: module });
  return { runCommand, memory };
}
