// The licence notices of other people's work inside what we ship, from its own licence files.

import fs from "node:fs";
import path from "node:path";
import { askRustc } from "./cargo.js";
import { root } from "./paths.js";

export const NOTICES = "licenses.md";
const RUST_NOTICES = "licenses-rust.html";
const LICENCE_FILE = /^((un)?licen[cs]e|copying|copyright|notice)/i;

/**
 * The licence files at the top of a package, and those in a folder with such a name.
 * @param {string} folder
 */
function licenceTexts(folder) {
  const found = fs.readdirSync(folder).filter((name) => LICENCE_FILE.test(name));
  return found.flatMap((name) => textsAt(path.join(folder, name)));
}

/**
 * @param {string} file
 * @returns {string[]}
 */
function textsAt(file) {
  if (fs.statSync(file).isDirectory()) return fs.readdirSync(file).flatMap((name) => textsAt(path.join(file, name)));
  return [fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n").trimEnd()];
}

/**
 * Some licence files are Markdown with fences of their own, so ours is longer.
 * @param {string} text
 */
const fenced = (text) => `~~~~~~text\n${text}\n~~~~~~`;

/**
 * A list of the crates, and then each distinct text once: most crates have the same two.
 * @param {import("./cargo.js").Crate[]} crates
 */
function describeCrates(crates) {
  /** @type {Map<string, { text: string, holders: string[] }>} */
  const notices = new Map();
  /** @type {string[]} */
  const list = [];
  for (const { name, version, license, authors, manifest_path } of crates) {
    const texts = licenceTexts(path.dirname(manifest_path));
    const credit = authors.length > 0 ? `, by ${authors.join(", ")}` : "";
    const remark = texts.length > 0 ? "" : `${credit}. Its package has no licence file.`;
    list.push(`- ${name} ${version} (${license ?? "see its notice"})${remark}`);
    for (const text of texts) {
      const words = text.trim().replaceAll(/\s+/g, " ");
      const notice = notices.get(words) ?? { text, holders: [] };
      notice.holders.push(name);
      notices.set(words, notice);
    }
  }
  const sections = [...notices.values()].map(({ text, holders }) => `## ${[...new Set(holders)].join(", ")}\n\n${fenced(text)}`);
  return ["# Rust crates", list.join("\n"), ...sections];
}

/**
 * Copies the notices that Rust supplies for its standard library, if this installation has kept them.
 * @param {string} folder
 * @param {NodeJS.ProcessEnv} env
 */
function describeStandardLibrary(folder, env) {
  const section = ["# Rust's standard library", "It is under the MIT licence or the Apache License 2.0."];
  const supplied = path.join(askRustc("sysroot", env), "share/doc/rust/COPYRIGHT-library.html");
  if (!fs.existsSync(supplied)) {
    console.error(`warning: ${supplied} is missing, so the notices lack those of the crates in Rust's standard library`);
    return section;
  }
  fs.writeFileSync(path.join(folder, RUST_NOTICES), fs.readFileSync(supplied));
  return [...section, `Its notices, and those of the crates in it, are in [${RUST_NOTICES}](${RUST_NOTICES}).`];
}

/**
 * Writes the notices of a Rust program into a folder.
 * @param {string} folder
 * @param {import("./cargo.js").Crate[]} crates
 * @param {NodeJS.ProcessEnv} env That of the Rust which built it.
 * @param {string[]} [others] Paragraphs to put first.
 */
export function writeNotices(folder, crates, env, others = []) {
  const distinct = new Map(crates.map((crate) => [crate.manifest_path, crate]));
  const paragraphs = [...others, ...describeCrates([...distinct.values()]), ...describeStandardLibrary(folder, env)];
  fs.writeFileSync(path.join(folder, NOTICES), `${paragraphs.join("\n\n")}\n`);
}

/** The playground's fonts, which Vite leaves out of its notices as only a style sheet names them. */
export function describeFonts() {
  const { devDependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  const fonts = Object.keys(devDependencies).filter((name) => name.startsWith("@fontsource"));
  const sections = fonts.flatMap((name) => [`## ${name}`, ...licenceTexts(path.join(root, "node_modules", name)).map(fenced)]);
  return ["# Fonts", ...sections];
}
