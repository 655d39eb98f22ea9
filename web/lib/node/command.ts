import type { Host } from "../host.js";
import { fs, v8 } from "./builtins.js";
import { NodeHost } from "./host.js";

export { NodeHost };

/** The module that wasm-bindgen writes for a language. */
export interface Bindings {
  initSync(options: { module: Uint8Array }): unknown;
  runCommand(host: Host, words: string[]): number;
}

/** As for a Rust panic, so that a fault of the engine is not taken for a script's error. */
const CRASH_EXIT_CODE = 101;

const TIERING_BUDGET = 40_000_000;

function tuneV8(): void {
  const { node, bun, deno } = process.versions;
  if (bun || deno) return;
  // Node 20 is so eager to optimize that it spends the other cores on our compiler, which hardly runs again.
  if (Number.parseInt(node) < 22) return v8().setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET}`);
  // Node never exits if one of these JavaScript compilers is waiting for a collection then: nodejs/node#54918.
  v8().setFlagsFromString("--no-maglev");
  v8().setFlagsFromString("--no-concurrent-sparkplug");
}

/** Runs a language's command with this process's arguments, and exits with its code. */
export function runCommand(bindings: Bindings, wasm: URL): never {
  tuneV8();
  try {
    bindings.initSync({ module: fs.readFileSync(wasm) });
    process.exit(bindings.runCommand(new NodeHost(), process.argv.slice(1)));
  } catch (error) {
    console.error(error);
    process.exit(CRASH_EXIT_CODE);
  }
}
