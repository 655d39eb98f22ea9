#!/usr/bin/env node
import { runCommand } from "../dist/node/command.js";
import * as bindings from "../dist/trufa/engine.js";

runCommand(bindings, new URL("../dist/trufa/engine_bg.wasm", import.meta.url));
