// Names what this machine lacks, before a long build finds it out in a less clear way.

import { missingHeaders } from "./c.js";
import { findLua } from "./lua.js";
import { Failure, probe } from "./process.js";
import { installPackages } from "./setup.js";

const C_COMPILER = process.platform === "darwin" ? "`xcode-select --install` installs one" : "install gcc or clang";

/** Fails if something that every build needs is missing. Cargo itself refuses a Rust that is too old. */
export function requireCompilers() {
  const missing = [];
  if (!probe(["cargo", "--version"])) missing.push("Rust, with `cargo` on PATH: https://rustup.rs installs it");
  // On Windows, Rust finds Visual Studio's linker without PATH, and explains its absence.
  const hasLinker = process.platform === "win32" || probe([process.env.CC ?? "cc", "--version"]);
  if (!hasLinker) missing.push(`a C compiler, \`cc\`, with which Rust links: ${C_COMPILER}`);
  if (missing.length > 0) throw new Failure(["the build needs", ...missing].join("\n  - "));
}

/** Fails if Vite cannot run. The package itself runs on any Node from 20. */
export function requireNodeForPlayground() {
  if (process.features.require_module) return;
  throw new Failure(`building the playground needs Node 20.19, or 22.12 or later, and this is ${process.versions.node}`);
}

/** Says which tests cannot run here. Each says so too, but among thousands of lines. */
export async function warnOfMissingTestTools() {
  const tools = [
    { isThere: findLua(), name: "Lua 5.4", use: "to compare results with" },
    { isThere: findLua("5.5"), name: "Lua 5.5", use: "to fuzz that dialect" },
    { isThere: !missingHeaders(), name: "Lua 5.4's headers and pkg-config", use: "to test the C API" },
    { isThere: probe(["valgrind", "--version"]), name: "valgrind", use: "to check the C API's use of memory" },
    { isThere: probe(["tmux", "-V"]), name: "tmux", use: "to test the REPL" },
    { isThere: process.env.FIREFOX ?? probe(["firefox-esr", "--version"]), name: "firefox-esr (or FIREFOX)", use: "to run the playground there" },
  ];
  for (const { isThere, name, use } of tools) {
    if (!isThere) console.error(`warning: missing, so some tests cannot run: ${name}, ${use}`);
  }
  if (!(await startsChromium())) console.error("warning: the tests of pages will fail: install Chromium or Chrome, or set CHROMIUM to its path");
}

async function startsChromium() {
  // In a fresh clone, Playwright cannot be imported any sooner.
  installPackages();
  const { launchChromium } = await import("./browser.js");
  try {
    const browser = await launchChromium();
    await browser.close();
    return true;
  } catch {
    return false;
  }
}
