// From options to an engine.

import { Embedding } from "./embedding.js";
import type { Platform } from "./host.js";
import { instanceOf } from "./instance.js";
import { EmbeddedLua } from "./lua.js";
import { addModules } from "./modules.js";
import type { Lua, LuaOptions } from "./types.js";

/** In milliseconds. A call may be a frame, so most compiling waits for the time between calls. */
const SLICE_ALLOWANCE = 0.75;

const isFunction = (value: unknown): boolean => typeof value === "function";
const isObject = (value: unknown): boolean => typeof value === "object" && value !== null;

/** What each option needs. A misspelt limit must not pass for no limit. */
const NEEDS: Record<keyof LuaOptions, [what: string, accepts: (value: unknown) => boolean]> = {
  wasm: ["a URL object, bytes or a WebAssembly.Module", isObject],
  jit: ["true or false", (value) => typeof value === "boolean"],
  engine: ["an object", isObject],
  libs: ["an array of names", (value) => Array.isArray(value) && value.every((name) => typeof name === "string")],
  memoryLimit: ["a positive number of bytes", (value) => typeof value === "number" && value > 0],
  modules: ["an object or a function", (value) => isObject(value) || isFunction(value)],
  stdout: ["a function", isFunction],
  onEvent: ["a function", isFunction],
};

function check(options: LuaOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(NEEDS, name)) {
      throw new TypeError(`unknown option '${name}': the options are ${Object.keys(NEEDS).join(", ")}`);
    }
    const [what, accepts] = NEEDS[name as keyof LuaOptions];
    if (value !== undefined && !accepts(value)) throw new TypeError(`option '${name}' needs ${what}`);
  }
}

function settingsOf({ engine, jit }: LuaOptions): [string, string][] {
  const entries = [["sliceAllowance", SLICE_ALLOWANCE] as const, ...Object.entries(engine ?? {}), ["jit", jit] as const];
  return entries.filter(([, value]) => value !== undefined).map(([name, value]) => [name, String(value)]);
}

export async function createOn(platform: Platform, options: LuaOptions): Promise<Lua> {
  check(options);
  const { wasm = new URL("../trufa/engine_bg.wasm", import.meta.url), memoryLimit, modules, libs } = options;
  const instance = await instanceOf(wasm, platform.fetchBytes);
  const withPackage = modules && libs ? { ...options, libs: [...libs, "package"] } : options;
  const bridge = new Embedding(instance, platform, withPackage, settingsOf(options));
  const lua = new EmbeddedLua(bridge);
  if (modules) addModules(lua, modules);
  if (memoryLimit === undefined) return lua;
  const needed = lua.memoryUsed;
  if (memoryLimit < needed) {
    lua.close();
    throw new RangeError(`option 'memoryLimit' is ${memoryLimit} bytes, and an empty engine needs ${needed}`);
  }
  bridge.engine.setMemoryLimit(memoryLimit);
  return lua;
}
