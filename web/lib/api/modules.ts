// The searcher behind the `modules` option.

import { Awaited, isThenable, multiple } from "./markers.js";
import type { Lua, LuaOptions } from "./types.js";

/** After `package.preload`, and before any files. */
const POSITION = 2;

export function addModules(lua: Lua, modules: NonNullable<LuaOptions["modules"]>): void {
  const loaderOf = (name: string, source: string | undefined): unknown =>
    source === undefined || source === null ? `no module '${name}' in the host` : multiple(lua.load(source, { name }), name);
  const search = (name: string): unknown => {
    if (typeof modules !== "function") return loaderOf(name, Object.hasOwn(modules, name) ? modules[name] : undefined);
    const source = modules(name);
    return isThenable(source) ? new Awaited(source.then((found) => loaderOf(name, found))) : loaderOf(name, source);
  };
  const insert = "local searchers, position, search = package.searchers, ... " +
    "for index = #searchers, position, -1 do searchers[index + 1] = searchers[index] end searchers[position] = search";
  const setUp = lua.load(insert);
  lua.callSync(setUp, [POSITION, search], { timeoutMs: Infinity, budget: Infinity });
  setUp.release();
}
