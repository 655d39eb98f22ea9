// The manual's table of options and their TypeScript type, made from a command's `--help`.

import path from "node:path";
import { root } from "./paths.js";

export const optionsPage = path.join(root, "docs/options.md");
export const optionsTypeFile = path.join(root, "web/lib/api/engine-options.ts");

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

/** @param {string | undefined} values As `--help` shows them. */
function typeOf(values) {
  if (values === undefined || values === "true|false") return "boolean";
  if (values.includes("|")) return values.split("|").map((choice) => `"${choice}"`).join(" | ");
  return values === "TEXT" || values === "FILE" ? "string" : "number";
}

/** @param {string} help */
export function optionsType(help) {
  const entries = [...help.matchAll(ENTRY)].filter(([, name]) => name !== "no-jit");
  const members = entries.map(([, name = "", values, initial, meaning]) => {
    const key = name.replaceAll(/-./g, (part) => part.slice(1).toUpperCase());
    return `  /** ${meaning}${initial ? ` Default: ${initial}.` : ""} */\n  ${key}?: ${typeOf(values)};\n`;
  });
  return `// Made by scripts/options.js.\n\n/** The runtime's options. */\nexport interface EngineOptions {\n${members.join("")}}\n`;
}
