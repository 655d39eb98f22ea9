// The package, in Node.

import { createOn } from "../api/create.js";
import type { Platform } from "../api/host.js";
import type { Lua, LuaOptions } from "../api/types.js";
import { fetchModule } from "../api/web.js";
import { fs } from "./builtins.js";
import { NodeHost } from "./host.js";

export * from "../api/exports.js";

const NODE: Platform = {
  engineUrl: () => new URL("../trufa/engine_bg.wasm", import.meta.url),
  fetchModule: async (url) => (url.protocol === "file:" ? WebAssembly.compile(await fs.promises.readFile(url)) : fetchModule(url)),
  output: (stream) => (bytes) => void process[stream].write(bytes),
  system: () => new NodeHost({ ownsProcess: false }),
};

/** Makes a Lua engine. Close it when you are done. */
export function createLua(options: LuaOptions = {}): Promise<Lua> {
  return createOn(NODE, options);
}
