// The manual's table of options, made from a command's `--help`.

import path from "node:path";
import { root } from "./paths.js";

export const optionsPage = path.join(root, "docs/options.md");

const HEADING = "| Option | Values | Default | Meaning |\n|---|---|---|---|\n";
const ENTRY = /^ {2}--([\w-]+)(?:=(\S+))?(?: {2}\(default: (.+)\))?\n {8}(.+)$/gm;

/** @param {string} text */
const code = (text) => `\`${text}\``;

/**
 * Replaces the rows of the page's table.
 * @param {string} page
 * @param {string} help
 */
export function withOptionsTable(page, help) {
  const rows = [...help.matchAll(ENTRY)].map(([, name, values, initial, meaning]) => {
    const choices = values?.split("|").map(code).join(", ") ?? "";
    const fallback = values ? "unset" : "off";
    return `| ${code(`--${name}`)} | ${choices} | ${initial ? code(initial) : fallback} | ${meaning} |\n`;
  });
  const [before, after] = page.split(HEADING);
  if (rows.length === 0 || after === undefined) throw new Error("found no table of options");
  return before + HEADING + rows.join("") + after.replace(/^(\|.*\n)*/, "");
}
