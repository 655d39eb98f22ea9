import type { Host } from "../host.js";
import { fs, os, v8 } from "./builtins.js";
import { NodeHost } from "./host.js";

// For its tests, as the build leaves no module of its own.
export { NodeHost };

/** The module that wasm-bindgen writes for a language. */
export interface Bindings {
  initSync(options: { module: Uint8Array }): unknown;
  runCommand(host: Host, words: string[]): number;
}

/** As for a Rust panic, so that a fault of the engine is not taken for a script's error. */
const CRASH_EXIT_CODE = 101;

const NODE_20_FLAGS = [
  // It is so eager to optimize that it spends the other cores on our compiler, which hardly runs again.
  "--wasm-tiering-budget=20000000",
  // Optimizing is the bottleneck, and LLVM or our compiler has done these where they pay.
  "--no-wasm-loop-unrolling",
  "--no-wasm-loop-peeling",
];

/** Node never exits if one of these JavaScript compilers is waiting for a collection then: nodejs/node#54918. */
const LATER_NODE_FLAGS = ["--no-maglev", "--no-concurrent-sparkplug"];

function tuneV8(): void {
  const { node, bun, deno } = process.versions;
  if (bun || deno) return;
  const flags = Number.parseInt(node) < 22 ? NODE_20_FLAGS : LATER_NODE_FLAGS;
  // Node has four threads to optimize on, however few cores there are. The program must keep one.
  const spareCores = Math.max(1, os().availableParallelism() - 1);
  for (const flag of [...flags, `--wasm-num-compilation-tasks=${spareCores}`]) v8().setFlagsFromString(flag);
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
