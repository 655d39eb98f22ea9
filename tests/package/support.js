// What the package's scenarios share. They run in Node and in a browser alike.

import { assert } from "chai";
import { createLua, LuaError } from "trufa";

/** A scenario with an engine of its own, the text that it has printed and the events that it has sent. */
export function scenario(options, body) {
  if (!body) return scenario({}, options);
  return async () => {
    const decoder = new TextDecoder();
    const seen = { output: "", events: [] };
    const lua = await createLua({
      stdout: (bytes) => (seen.output += decoder.decode(bytes, { stream: true })),
      onEvent: (event) => seen.events.push(event),
      ...options,
      engine: { compilationExceptionsAreFatal: true, ...options.engine },
    });
    try {
      await body(lua, seen);
    } finally {
      lua.close();
    }
  };
}

export const later = (value, milliseconds = 0) => new Promise((resolve) => setTimeout(resolve, milliseconds, value));

export const hasCompiled = ({ events }) => events.some(({ event }) => event === "opt done");

/** What a promise rejects with, or a function throws. */
export async function thrownBy(attempt) {
  try {
    await (typeof attempt === "function" ? attempt() : attempt);
  } catch (error) {
    return error;
  }
  return assert.fail("nothing was thrown");
}

export async function failure(attempt, kind, message = /./) {
  const error = await thrownBy(attempt);
  assert.instanceOf(error, LuaError);
  assert.match(error.message, message);
  assert.equal(error.kind, kind);
  return error;
}

export const HOT_LOOP = "local sum = 0 for i = 1, 3e6 do sum = sum + i % 7 end return sum";
export const HOT_SUM = 8999997;
