// The programs of tests/runaways, which only a limit ends.

import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/lib/paths.js";

export const runawaysFolder = path.join(root, "tests/runaways");

const read = (name) => fs.readFileSync(path.join(runawaysFolder, name), "utf8");

/** A file of kinds has a paragraph for each program, which starts with its name as a comment. */
function kinds(file) {
  return read(`kinds/${file}`)
    .trim()
    .split("\n\n")
    .map((source) => ({ name: source.slice("-- ".length, source.indexOf("\n")), source }));
}

function files(prefix) {
  const names = fs.readdirSync(runawaysFolder).filter((name) => name.startsWith(prefix));
  return names.map((name) => ({ name, source: read(name) }));
}

export const ENDLESS = [...files("timeout_"), ...kinds("time.lua")];
export const GREEDY = [...files("memory_limit_"), ...kinds("memory.lua")];

export const needsFiles = ({ name }) => name.startsWith("with files:");
