// What a Node project writes. It is only checked for types.

import { createLua, type LuaBuffer, type LuaTable } from "trufa";

const LIBRARIES = ["string", "table"] as const;
const ARGUMENTS = [1, "two"] as const;

const lua = await createLua({ libs: LIBRARIES, timeoutMs: 100 });
lua.set("each", async (visit: (item: number) => string) => lua.call(visit, ARGUMENTS, { signal: lua.signal }));

const [count, name] = await lua.run<[number, string]>("return 1, 'a'");
const double = lua.load<[number], number>("return ... * 2");
const total: number = double(count) + name.length + lua.get<LuaTable>("t", { live: true }).get<number>("n");
const buffer: LuaBuffer<Float32Array> = lua.buffer(Float32Array, total);
buffer.array.fill(0);

// @ts-expect-error: an argument of the wrong type
double("2");
const [untyped] = lua.runSync("return 1");
// @ts-expect-error: a result is unknown until it is given a type
void (untyped + 1);
