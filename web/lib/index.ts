// The package, in browsers and Workers.

import { createOn } from "./api/create.js";
import type { Platform } from "./api/host.js";
import type { Lua, LuaOptions } from "./api/types.js";
import { consoleOutput, fetchModule } from "./api/web.js";

export * from "./api/exports.js";

const WEB: Platform = {
  engineUrl: () => new URL("./trufa/engine_bg.wasm", import.meta.url),
  fetchModule,
  output: consoleOutput,
};

/** Makes a Lua engine. Close it when you are done. */
export function createLua(options: LuaOptions = {}): Promise<Lua> {
  return createOn(WEB, options);
}
