#!/usr/bin/env node
import { runCommand } from "../dist/node/command.js";
import * as bindings from "../dist/command/engine.js";

runCommand(bindings, new URL("../dist/command/engine_bg.wasm", import.meta.url));
