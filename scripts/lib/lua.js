// The environment in which tests and benchmarks run Lua programs.

import fs from "node:fs";
import path from "node:path";
import { root } from "./paths.js";
import { probe } from "./process.js";

/**
 * This process's environment, without the variables that change how Lua starts. Behind a proxy, one names
 * certificates, which take Node 20 as long to read as all the rest of its start.
 */
export const plainEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("LUA_") && name !== "NODE_EXTRA_CA_CERTS"),
);

/** Debian installs some libraries for Lua 5.1 only, though they run on 5.4. */
const DEBIAN_LIBRARIES = "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua";

/** As `plainEnvironment`, with the caller's `LUA_PATH` and then Debian's libraries on the path. */
export const libraryEnvironment = {
  ...plainEnvironment,
  LUA_PATH: [process.env.LUA_PATH, DEBIAN_LIBRARIES].filter(Boolean).join(";"),
};

export const realProgramsFolder = path.join(root, "benches/real");

/** Programs built on third-party libraries, with the modules that they load and Debian's packages of those. */
export const REAL_PROGRAMS = [
  { name: "json_roundtrip", modules: ["dkjson"], packages: "lua-dkjson" },
  { name: "lint", modules: ["luacheck", "pl.utils"], packages: "lua-check and lua-penlight" },
  { name: "markdown_render", modules: ["markdown"], packages: "lua-markdown" },
  { name: "msgpack_roundtrip", modules: ["MessagePack"], packages: "lua-messagepack" },
  { name: "xml_report", modules: ["pl.xml"], packages: "lua-penlight" },
];

/**
 * A reference implementation's version, such as `5.4`.
 * @param {string} command
 */
export function dialectOf(command) {
  return probe([command, "-v"], plainEnvironment)?.match(/^Lua (\d\.\d)/)?.[1];
}

/** The command of the reference implementation, if it is installed. */
export function findLua(dialect = "5.4") {
  return [`lua${dialect}`, `lua${dialect.replace(".", "")}`, "lua"].find((name) => dialectOf(name) === dialect);
}

/**
 * Whether `require` would find a module under `libraryEnvironment`.
 * @param {string} module
 */
export function hasModule(module) {
  const templates = libraryEnvironment.LUA_PATH.split(";");
  return templates.some((template) => fs.existsSync(template.replaceAll("?", module.replaceAll(".", "/"))));
}
