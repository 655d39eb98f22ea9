// The checks of each native platform. Each installs what it needs, and throws a `Failure` if it fails.

import { installFromDebian } from "../lib/tools.js";
import { COMMANDS, crossCargo } from "./cross.js";
import { testEmulated } from "./emulated.js";
import { testWindows } from "./wine.js";

const AARCH64 = "aarch64-unknown-linux-gnu";
const MACOS = ["aarch64-apple-darwin", "x86_64-apple-darwin"];
/** Most users build with Microsoft's tools, which only the tests under Wine have to do without. */
const WINDOWS = "x86_64-pc-windows-msvc";

function testAarch64() {
  installFromDebian(["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user"]);
  const emulator = ["/usr/bin/qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "neoverse-n1"];
  const settings = { linker: "aarch64-linux-gnu-gcc" };
  return testEmulated({ target: AARCH64, system: "linux", emulator, settings, variables: {} });
}

/** @param {string[]} targets */
function checkTypes(targets) {
  const denyWarnings = ["-Zwarnings", '--config=build.warnings="deny"'];
  // Even for a check, Cargo compiles the standard library to the end.
  const unoptimized = "--config=profile.cross.opt-level=0";
  crossCargo("check", targets, [...COMMANDS, ...denyWarnings, unoptimized, "--keep-going"], { TRUFA_TYPES_ONLY: "1" });
}

/** @type {Record<string, () => void | Promise<void>>} */
export const NATIVE_PLATFORMS = {
  types: () => checkTypes([AARCH64, WINDOWS, ...MACOS]),
  macos: () => checkTypes(MACOS),
  aarch64: testAarch64,
  windows: testWindows,
};
