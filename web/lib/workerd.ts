// The package, on Cloudflare Workers. There a module must be imported, and none can be compiled later.

import { createLua as createOnWeb, type Lua, type LuaOptions } from "./index.js";
// @ts-expect-error: the platform gives the compiled module, where the types have its exports.
import wasm from "./trufa/engine_bg.wasm";

export * from "./index.js";

/** Makes a Lua engine. Close it when you are done. */
export async function createLua(options: LuaOptions = {}): Promise<Lua> {
  if (typeof WeakRef === "undefined") throw new Error("Lua needs WeakRef: set compatibility_date to 2025-05-05 or later");
  return createOnWeb({ wasm, jit: false, ...options });
}
