// What the package exports on every platform, besides `createLua`.

export type * from "../events.js";
export type { EngineOptions } from "./engine-options.js";
export { LuaError } from "./error.js";
export { json } from "./json.js";
export { type Handle, type Multiple, multiple } from "./markers.js";
export type {
  Frame,
  LoadOptions,
  Lua,
  LuaBuffer,
  LuaCoroutine,
  LuaFunction,
  LuaOptions,
  LuaTable,
  LuaValue,
  ReadOptions,
  RunOptions,
  TimeProfile,
  WriteOptions,
} from "./types.js";
