// Runs `script.lua args…` on wasmoon as `lua` would. wasmoon sees only files that were copied into it.

import fs from "node:fs";
import path from "node:path";
import { LuaFactory } from "wasmoon";

const [script = "", ...scriptArguments] = process.argv.slice(2);
const luaPath = process.env.LUA_PATH;
const factory = new LuaFactory(undefined, luaPath ? { LUA_PATH: luaPath } : {});
const module = await factory.getLuaModule();

/**
 * @param {string} folder
 * @param {string} destination
 */
function mountLuaFiles(folder, destination) {
  for (const name of fs.readdirSync(folder)) {
    const [source, target] = [path.join(folder, name), path.posix.join(destination, name)];
    const status = fs.statSync(source, { throwIfNoEntry: false });
    if (status?.isDirectory()) mountLuaFiles(source, target);
    else if (status && name.endsWith(".lua")) factory.mountFileSync(module, target, fs.readFileSync(source));
  }
}

mountLuaFiles(".", "/");
for (const folder of new Set(luaPath?.split(";").map((template) => template.split("?")[0] ?? ""))) {
  if (path.isAbsolute(folder) && fs.existsSync(folder)) mountLuaFiles(folder, folder);
}

// Without proxies, `arg` is a real table.
const lua = await factory.createEngine({ enableProxy: false });
lua.global.set("arg", scriptArguments);
try {
  lua.doFileSync(script);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
