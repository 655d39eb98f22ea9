// The searcher behind the `modules` option.

import { multiple } from "./markers.js";
import { isThenable } from "./proxy.js";
import type { Lua, LuaOptions, LuaTable } from "./types.js";

/** After `package.preload`, and before any files. */
const POSITION = 2;

export function addModules(lua: Lua, modules: NonNullable<LuaOptions["modules"]>): void {
  const loaderOf = (name: string, source: string | undefined): unknown =>
    source === undefined || source === null ? `no module '${name}' in the host` : multiple(lua.load(source, { name }), name);
  const search = (name: string): unknown => {
    if (typeof modules !== "function") return loaderOf(name, Object.hasOwn(modules, name) ? modules[name] : undefined);
    const source = modules(name);
    return isThenable(source) ? source.then((found) => loaderOf(name, found)) : loaderOf(name, source);
  };
  const searchers = (lua.get("package", { live: true }) as LuaTable).get("searchers") as LuaTable;
  for (let index = searchers.length; index >= POSITION; index--) searchers.set(index + 1, searchers.get(index));
  searchers.set(POSITION, search);
}
