// The steps that build the commands.

import fs from "node:fs";
import path from "node:path";
import { bundlePackage } from "./bundle.js";
import { cratesIn, withoutLocalPaths } from "./cargo.js";
import { withHotParts } from "./hot-parts.js";
import { describeFonts, NOTICES, writeNotices } from "./notices.js";
import { commandFor, root, sharedLibrary, staticLibrary, SYSTEM_LIBRARIES, targetFolder, wasmFolder } from "./paths.js";
import { run } from "./process.js";
import { announce, modifiedAt, runPackage, WASM_TARGET, wasmEnvironment } from "./setup.js";

/** Wasm may come from another compiler than the native build, and the two must not evict each other's work. */
const wasmTargetFolder = path.join(targetFolder, "web");

/** Cargo's options for anything that it builds as Wasm. */
export const FOR_WASM = [`--target=${WASM_TARGET}`, `--target-dir=${wasmTargetFolder}`];

/** @type {import("./paths.js").Language[]} */
const LANGUAGES = ["trufa", "mini"];
const WITHOUT_WASMTIME = ["--package=trufa-cli", "--package=trufa-c", "--package=mini", "--no-default-features"];

/**
 * The engine is compiled once, and linked into each of these.
 * @type {{ name: import("./paths.js").Language, title: string, target: string, file: string }[]}
 */
const WASM_MODULES = [
  { name: "trufa", title: "Lua", target: "--lib", file: "trufa_web.wasm" },
  { name: "mini", title: "Mini", target: "--example=mini_web", file: "examples/mini_web.wasm" },
];

/** Release dependencies are built already, Cranelift above all. Only our own crates get their checks back. */
export const CHECKED_RELEASE = ["trufa", "trufa-c", "trufa-cli", "mini"].flatMap((name) =>
  ["debug-assertions", "overflow-checks"].map((check) => `--config=profile.release.package.${name}.${check}=true`),
);

/**
 * Builds the native commands with debug assertions, beside the real ones.
 * @param {{ alone?: boolean }} [options] `alone` leaves out the wasmtime host.
 */
export function buildChecked({ alone = false } = {}) {
  const real = [...LANGUAGES.map((language) => commandFor(language, "native")[0] ?? ""), staticLibrary];
  // Cargo links each command into its usual place, from which the real one must not vanish.
  const kept = real.filter((file) => fs.existsSync(file));
  for (const file of kept) fs.renameSync(file, `${file}.kept`);
  try {
    const packages = alone ? WITHOUT_WASMTIME : [];
    const env = alone ? process.env : buildGuest();
    run(["cargo", "build", "--release", ...packages, "--features=trufa/serde", ...CHECKED_RELEASE], { env });
    for (const language of LANGUAGES) {
      const [built = ""] = commandFor(language, "native");
      const [checked = ""] = commandFor(language, "checked");
      fs.rmSync(checked, { force: true });
      fs.renameSync(built, checked);
    }
    linkSharedLibrary("checked");
  } finally {
    for (const file of kept) fs.renameSync(`${file}.kept`, file);
  }
}

/** Builds the native commands without the wasmtime host, in half the time and with no Wasm target. */
export function buildNativeAlone() {
  run(["cargo", "build", "--release", ...WITHOUT_WASMTIME]);
  linkSharedLibrary("native");
}

export function buildNative() {
  run(["cargo", "build", "--release"], { env: buildGuest() });
  linkSharedLibrary("native");
}

/**
 * Makes `libtrufa_c.so` of the static library that has just been built. Cargo would export only what Rust defines.
 * @param {"native" | "checked"} build
 */
function linkSharedLibrary(build) {
  if (process.platform !== "linux") return;
  const file = sharedLibrary(build);
  const linker = [
    `-soname=${path.basename(file)}`,
    "--version-script=native/c/exports.map",
    "--undefined=lua_ident",
    "--gc-sections",
    "--strip-debug",
    "-Bsymbolic-functions",
    // The compiler's thread may outlive a `dlclose`.
    "-znodelete",
  ];
  run([process.env.CC ?? "cc", "-shared", "-o", file, ...linker.map((flag) => `-Wl,${flag}`), staticLibrary, ...SYSTEM_LIBRARIES]);
}

/** @returns {import("./cargo.js").Toolchain} */
export function wasmToolchain() {
  return { target: WASM_TARGET, env: wasmEnvironment() };
}

/**
 * Builds the module that the wasmtime host runs, which the native Rust may lack the target for.
 * @returns {NodeJS.ProcessEnv} The environment in which Cargo embeds it.
 */
export function buildGuest() {
  const env = withoutLocalPaths(wasmToolchain());
  run(["cargo", "build", "--profile", "guest", "--package=trufa-guest", ...FOR_WASM], { env });
  return { ...process.env, TRUFA_GUEST: path.join(wasmTargetFolder, WASM_TARGET, "guest/trufa_guest.wasm") };
}

/** Whether Cargo has an earlier build of the Wasm engine to start from. */
export function hasBuiltWasm() {
  return fs.existsSync(path.join(wasmTargetFolder, WASM_TARGET, "wasm/trufa_web.wasm"));
}

/** @param {{ dev?: boolean }} [options] `dev` skips link-time optimization and keeps function names. */
export function buildWasm({ dev = false } = {}) {
  const profile = dev ? "wasm-dev" : "wasm";
  const wasm = wasmToolchain();
  const env = dev ? withoutLocalPaths(wasm) : withHotParts(withoutLocalPaths(wasm));
  for (const { name, title, target, file } of WASM_MODULES) {
    announce(`Building ${title}'s engine as WebAssembly`);
    run(["cargo", "build", "--profile", profile, "--package=trufa-web", target, ...FOR_WASM], { env });
    bind(path.join(wasmTargetFolder, WASM_TARGET, profile, file), wasmFolder(name), dev);
  }
  announce("Building the npm package");
  embed(wasmFolder("trufa"));
  writeNotices(path.join(root, "web/dist"), cratesIn("trufa-web", wasm), wasm.env);
  runPackage("typescript", "tsc", ["-p", "web"]);
  bundlePackage(path.join(root, "web/dist"));
}

/**
 * Writes the engine in a folder as text, for `trufa/embedded`.
 * @param {string} folder
 */
function embed(folder) {
  const text = fs.readFileSync(path.join(folder, "engine_bg.wasm"), "base64");
  fs.writeFileSync(path.join(folder, "base64.js"), `export default "${text}";\n`);
  fs.writeFileSync(path.join(folder, "base64.d.ts"), "declare const text: string;\nexport default text;\n");
}

/** Bundles the page with the latest Wasm build, into dist/. */
export function buildPlayground() {
  announce("Bundling the playground");
  runPackage("vite", "vite.js", ["build", "--logLevel=warn"]);

  const site = path.join(root, "dist");
  const wasm = wasmToolchain();
  // Mini's engine is an example of `trufa-web`.
  const crates = cratesIn("trufa-web", wasm, { withExamples: true });
  const fromVite = fs.readFileSync(path.join(site, NOTICES), "utf8").trim();
  writeNotices(site, crates, wasm.env, [fromVite, ...describeFonts()]);
  fs.copyFileSync(path.join(root, "LICENSE"), path.join(site, "LICENSE"));
}

/**
 * Runs wasm-bindgen, unless `folder` already holds its output for this very module.
 * @param {string} module
 * @param {string} folder
 * @param {boolean} keepNames
 */
function bind(module, folder, keepNames) {
  const stampFile = path.join(folder, ".stamp");
  const stamp = `${modifiedAt(module)} ${keepNames}`;
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, "utf8") === stamp) return;
  const flags = keepNames ? ["--keep-names"] : [];
  run(["cargo", "run", "--profile", "tool", "-p", "trufa-bindgen", "--", module, folder, ...flags]);
  fs.writeFileSync(stampFile, stamp);
}
