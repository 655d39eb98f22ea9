// Node for Windows, under Wine.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { plainEnvironment } from "../lib/lua.js";
import { probe, run } from "../lib/process.js";
import { installFromConda, installFromDebian } from "../lib/tools.js";

const WINE = "/usr/lib/wine/wine64";
const SERVER = "/usr/lib/wine/wineserver";
const PATIENCE_MILLISECONDS = 300_000;

export function checkNodeOnWindows() {
  installFromDebian(["wine", "wine64"]);
  const bin = installFromConda("nodejs-20-win-64", ["--platform=win-64", "nodejs=20"]);
  // Packages for Windows keep their programs at the top.
  const node = path.join(bin, "../node.exe");
  const prefix = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-wine-"));
  const env = {
    ...plainEnvironment,
    WINEPREFIX: prefix,
    WINEDEBUG: "-all",
    // No offers to install .NET or a browser, no entries in the user's menus, and no debugger that waits at a crash.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    // Wine says that it is an older Windows than Node supports.
    NODE_SKIP_PLATFORM_CHECK: "1",
  };
  try {
    run([WINE, "wineboot"], { env, stdio: "ignore", timeout: PATIENCE_MILLISECONDS });
    const words = [WINE, node, "web/bin/trufa.js", "tests/package/windows.lua", `Z:${node.replaceAll("/", "\\")}`];
    run(words, { env, timeout: PATIENCE_MILLISECONDS });
  } finally {
    probe([SERVER, "--kill"], env);
    probe([SERVER, "--wait"], env);
    fs.rmSync(prefix, { recursive: true });
  }
}
