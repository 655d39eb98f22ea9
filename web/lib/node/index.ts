// The package, in Node.

import { createOn } from "../api/create.js";
import type { Platform } from "../api/host.js";
import type { Lua, LuaOptions } from "../api/types.js";
import { fetchBytes } from "../api/web.js";
import { fs } from "./builtins.js";
import { NodeHost } from "./host.js";

export * from "../api/exports.js";

const NODE: Platform = {
  fetchBytes: (url) => (url.protocol === "file:" ? fs.promises.readFile(url) : fetchBytes(url)),
  output: (stream) => (bytes) => void process[stream].write(bytes),
  system: () => new NodeHost({ ownsProcess: false }),
};

/** Makes a Lua engine. Close it when you are done. */
export function createLua(options: LuaOptions = {}): Promise<Lua> {
  return createOn(NODE, options);
}
