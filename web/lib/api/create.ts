// From options to an engine.

import { Embedding } from "./embedding.js";
import type { Platform } from "./host.js";
import { type Instance, instanceOf } from "./instance.js";
import { EmbeddedLua } from "./lua.js";
import { addModules } from "./modules.js";
import { checkOptions, ENGINE_OPTIONS } from "./options.js";
import type { Lua, LuaOptions } from "./types.js";

/** In milliseconds. A call may be a frame, so most compiling waits for the time between calls. */
const SLICE_ALLOWANCE = 0.75;

const BUNDLER_ADVICE = `If a bundler has left the engine's file behind, add \`import { wasm } from "trufa/embedded"\`
and call \`createLua({ wasm })\`. See "Bundlers and platforms" in the manual's javascript.md.`;
const POLICY_ADVICE = "Add 'wasm-unsafe-eval' to the script-src of the Content Security Policy.";

function settingsOf({ engine, jit }: LuaOptions): [string, string][] {
  const entries = [["sliceAllowance", SLICE_ALLOWANCE] as const, ...Object.entries(engine ?? {}), ["jit", jit] as const];
  return entries.filter(([, value]) => value !== undefined).map(([name, value]) => [name, String(value)]);
}

async function load(platform: Platform, { wasm, isolated = false }: LuaOptions): Promise<Instance> {
  try {
    return await instanceOf(wasm ?? platform.engineUrl(), platform.fetchModule, isolated);
  } catch (cause) {
    const { message } = cause as Error;
    const advice = /\bCSP\b|Content Security Policy/i.test(message) ? POLICY_ADVICE : wasm ? "" : BUNDLER_ADVICE;
    throw new Error(`cannot load the Lua engine: ${message}\n${advice}`.trimEnd(), { cause });
  }
}

export async function createOn(platform: Platform, options: LuaOptions): Promise<Lua> {
  checkOptions(options, ENGINE_OPTIONS);
  const { memoryLimit, modules } = options;
  const bridge = new Embedding(await load(platform, options), platform, options, settingsOf(options));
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
