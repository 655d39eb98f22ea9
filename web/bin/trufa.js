#!/usr/bin/env node
import { runCommand } from "../dist/node/command.js";
import * as bindings from "../dist/trufa/engine.js";

if (process.argv[2] === "--playground") {
  const { servePlayground } = await import("../dist/node/playground.js");
  await servePlayground(process.argv.slice(3));
} else {
  runCommand(bindings, new URL("../dist/trufa/engine_bg.wasm", import.meta.url));
}
