// Runs the scenarios in this process, which must have a global `gc`. For Bun, Deno and any Node.

import fs from "node:fs";
import { main } from "../../scripts/lib/process.js";
import { tally } from "../../scripts/platforms/tally.js";
import { attempt, titles } from "./runner.js";

const wasmBytes = fs.readFileSync(new URL(import.meta.resolve("trufa/engine.wasm")));

await main(() => tally("scenarios", titles(), (title) => attempt(title, wasmBytes)));
