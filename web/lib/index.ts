// The package, in browsers and Workers.

import { createOn } from "./api/create.js";
import type { Lua, LuaOptions } from "./api/types.js";
import { WEB } from "./api/web.js";

export * from "./api/exports.js";

/** Makes a Lua engine. Close it when you are done. */
export function createLua(options: LuaOptions = {}): Promise<Lua> {
  return createOn(WEB, options);
}
