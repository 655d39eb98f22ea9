import type { Host } from "../host.js";
import { fs, v8 } from "./builtins.js";
import { NodeHost } from "./host.js";

/** The module that wasm-bindgen writes for a language. */
export interface Bindings {
  initSync(options: { module: Uint8Array }): unknown;
  runCommand(host: Host, words: string[]): number;
}

/** As for a Rust panic, so that a fault of the engine is not taken for a script's error. */
const CRASH_EXIT_CODE = 101;

const TIERING_BUDGET = 40_000_000;

/** Runs a language's command with this process's arguments, and exits with its code. */
export function runCommand(bindings: Bindings, wasm: URL): never {
  // Node 20 is so eager to optimize that it spends the other cores on our compiler, which hardly runs again.
  if (Number.parseInt(process.versions.node) < 22) v8().setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET}`);
  try {
    bindings.initSync({ module: fs.readFileSync(wasm) });
    process.exit(bindings.runCommand(new NodeHost(), process.argv.slice(1)));
  } catch (error) {
    console.error(error);
    process.exit(CRASH_EXIT_CODE);
  }
}
