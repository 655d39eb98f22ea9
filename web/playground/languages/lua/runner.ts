import { createLua, type Lua, LuaError, type LuaFunction, type LuaOptions, type LuaTable } from "trufa";
import { lineNamedBy, MEMORY_LIMIT, type Runner } from "../language.ts";

const WARM_UP = `
local Class = {}
Class.__index = Class
function Class:get() return self.value end
local function step(i) return setmetatable({ value = i }, Class):get() * 2 end
local sum = 0
for i = 1, 30000 do sum = sum + step(i) end
print(sum + step(0.5))`;

const INPUT_FILE = "stdin";

const runIn = (version: LuaOptions["lua"]): Runner["run"] => async ({ fileName, source, settings, input }, extras, sinks, signal) => {
  const { jit = true, ...options } = settings;
  const lua = await createLua({
    lua: version,
    jit: jit === true,
    // This is a Worker, with no frames to keep short.
    engine: { ...options, sliceAllowance: 0, eventListings: extras.listings },
    memoryLimit: MEMORY_LIMIT,
    files: { [INPUT_FILE]: input },
    stdout: sinks.output,
    stderr: sinks.output,
    onEvent: sinks.event,
  });
  connectStreams(lua);
  if (extras.profile) lua.startProfile();
  const start = performance.now();
  try {
    await lua.run(source, { name: fileName, signal });
    return { kind: "finished", time: performance.now() - start };
  } catch (error) {
    const time = performance.now() - start;
    if (signal.aborted) return { kind: "stopped", time };
    if (!(error instanceof LuaError)) throw error;
    return { kind: "failed", time, message: error.message, line: lineOf(error, fileName) };
  } finally {
    lua.close();
  }
};

export function luaRunner(version: LuaOptions["lua"]): Runner {
  return { run: runIn(version), warmUp: WARM_UP, holdsThread: false };
}

/** It runs no Lua code, which would show in the views. */
function connectStreams(lua: Lua): void {
  const io = lua.get<LuaTable>("io", { live: true });
  io.set("stdin", io.get<LuaFunction>("input")(INPUT_FILE));
  // The page has no `-W` flag to turn warnings on with.
  lua.callSync("warn", ["@on"]);
}

/** The message knows best: a syntax error has no frames, and `error` can blame a caller. */
function lineOf({ message, frames }: LuaError, fileName: string): number | undefined {
  return lineNamedBy(message, fileName) ?? frames.find((frame) => frame.source === fileName)?.line;
}
