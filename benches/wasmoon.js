// Runs `script.lua args…` on wasmoon as `lua` would. wasmoon sees only files that were copied into it.

import fs from "node:fs";
import path from "node:path";
import { LuaFactory } from "wasmoon";
import { luaFiles } from "./lua-files.js";

const [script = "", ...scriptArguments] = process.argv.slice(2);
const luaPath = process.env.LUA_PATH;
const factory = new LuaFactory(undefined, luaPath ? { LUA_PATH: luaPath } : {});
const module = await factory.getLuaModule();

for (const file of luaFiles()) factory.mountFileSync(module, path.posix.join("/", file), fs.readFileSync(file));

// Without proxies, `arg` is a real table.
const lua = await factory.createEngine({ enableProxy: false });
lua.global.set("arg", scriptArguments);
try {
  lua.doFileSync(script);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
