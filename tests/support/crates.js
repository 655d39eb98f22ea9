// Crates outside the checkout, made of the manual's own code.

import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/lib/paths.js";

/** A page's fenced blocks in one language. */
export function codeBlocks(page, language) {
  const text = fs.readFileSync(path.join(root, page), "utf8");
  return [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].filter((block) => block[1] === language).map((block) => block[2]);
}

/** `manifest` follows the package's section. */
export function writeCrate(folder, name, manifest, files) {
  const head = `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2024"\n\n`;
  for (const [file, text] of Object.entries({ "Cargo.toml": head + manifest, ...files })) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), text);
  }
}
