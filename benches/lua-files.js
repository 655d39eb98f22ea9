// The Lua files that a benchmark may load, for the engines that cannot read a disk.

import fs from "node:fs";
import path from "node:path";

/**
 * @param {string} folder
 * @returns {string[]}
 */
export function filesIn(folder) {
  return fs.readdirSync(folder).flatMap((name) => {
    const file = path.posix.join(folder, name);
    const status = fs.statSync(file, { throwIfNoEntry: false });
    return status?.isDirectory() ? filesIn(file) : status ? [file] : [];
  });
}

/** Those under the current folder, by relative paths, and under the folders of `LUA_PATH`. */
export function luaFiles() {
  const folders = new Set(process.env.LUA_PATH?.split(";").map((template) => template.split("?")[0] ?? ""));
  const others = [...folders].filter((folder) => path.isAbsolute(folder) && fs.existsSync(folder));
  return [".", ...others].flatMap(filesIn).filter((file) => file.endsWith(".lua"));
}
