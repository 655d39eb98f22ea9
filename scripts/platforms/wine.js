// Windows, as MinGW builds for it and Wine runs it.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { run } from "../lib/process.js";
import { installFromDebian } from "../lib/tools.js";
import { crossFolder } from "./cross.js";
import { testEmulated } from "./emulated.js";

const COMPILER = "x86_64-w64-mingw32-gcc-win32";
const WINE = "/usr/lib/wine/wine64";
const SERVER = "/usr/lib/wine/wineserver";
/** It outlasts a build, so that no test pays for its start, but not a run that was interrupted. */
const SERVER_IDLE_SECONDS = 3600;

const folder = path.join(crossFolder, "wine");

/** Rust's standard library asks this library for random bytes, and Wine 8 lacks it. */
const RANDOM_LIBRARY = `
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
`;

/**
 * @param {string} file
 * @param {string} mode
 * @param {string} source
 */
function compile(file, mode, source) {
  run([COMPILER, mode, "-o", path.join(folder, file), "-xc", "-"], { input: source, stdio: ["pipe", "inherit", "inherit"] });
}

function buildMissingParts() {
  fs.mkdirSync(folder, { recursive: true });
  compile("bcryptprimitives.dll", "-shared", RANDOM_LIBRARY);
  // Rust links these, which come only with a standard library that was built for it. On x86-64 they hold nothing.
  for (const file of ["rsbegin.o", "rsend.o"]) compile(file, "-c", "");
}

export async function testWindows() {
  installFromDebian(["gcc-mingw-w64-x86-64-win32", "wine", "wine64"]);
  buildMissingParts();
  const variables = {
    WINEPREFIX: path.join(folder, "prefix"),
    WINEPATH: `Z:${folder}`,
    WINEDEBUG: "-all",
    // No offers to install .NET or a browser, no entries in the user's menus, and no debugger that waits at a crash.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
  };
  // Wine's services would keep open any pipe that they inherit.
  const detached = /** @type {const} */ ({ env: { ...process.env, ...variables }, stdio: "ignore" });
  fs.mkdirSync(variables.WINEPREFIX, { recursive: true });
  // A server that an interrupted run has left makes another fail to start, and serves as well.
  spawnSync(SERVER, [`-p${SERVER_IDLE_SECONDS}`], detached);
  try {
    run([WINE, "wineboot"], detached);
    const settings = { linker: COMPILER, rustflags: [`-Lnative=${folder}`] };
    await testEmulated({ target: "x86_64-pc-windows-gnu", system: "win32", emulator: [WINE], settings, variables });
  } finally {
    spawnSync(SERVER, ["--kill"], detached);
  }
}
