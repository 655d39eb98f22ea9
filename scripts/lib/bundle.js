// Joins the package's modules into one file for each way into it.
//
// A browser finds a module's imports only once it has fetched that module, so three dozen of them took
// longer to load than the engine. Node too starts sooner.

import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

/** A module that finds a file by `import.meta.url` must lie in the same folder as its entry. */
const ENTRIES = ["index.js", "node/index.js", "node/command.js", "node/shell-worker.js"];
/** What wasm-bindgen wrote stays, as it is written again only when the engine changes. */
const ENGINE_FOLDER = "trufa/";

/**
 * Replaces the entries in a folder of compiled modules, and deletes the modules that they now hold.
 * @param {string} folder
 */
export function bundlePackage(folder) {
  // The build may only just have installed it.
  /** @type {typeof import("esbuild")} */
  const esbuild = createRequire(import.meta.url)("esbuild");
  const { metafile } = esbuild.buildSync({
    absWorkingDir: folder,
    entryPoints: ENTRIES,
    outdir: ".",
    allowOverwrite: true,
    bundle: true,
    format: "esm",
    platform: "neutral",
    external: ["node:*"],
    metafile: true,
  });
  const joined = Object.keys(metafile.inputs).filter((file) => !ENTRIES.includes(file) && !file.startsWith(ENGINE_FOLDER));
  for (const file of joined) fs.rmSync(path.join(folder, file));
}
