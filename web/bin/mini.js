#!/usr/bin/env node
import { runCommand } from "../dist/node/command.js";
import * as bindings from "../dist/mini/engine.js";

runCommand(bindings, new URL("../dist/mini/engine_bg.wasm", import.meta.url));
