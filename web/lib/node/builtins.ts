// Node's own modules, loaded for a fast start: `import` would run every lazy getter of `node:fs`,
// and most scripts never need the others.

import Module from "node:module";

// Any absolute path serves for these. A bundle may have no `import.meta.url`, and must leave the calls alone.
const load = Module.createRequire(process.execPath);

export const fs: typeof import("node:fs") = load("node:fs");
export const childProcess = (): typeof import("node:child_process") => load("node:child_process");
export const net = (): typeof import("node:net") => load("node:net");
export const os = (): typeof import("node:os") => load("node:os");
export const paths = (): typeof import("node:path") => load("node:path");
export const readline = (): typeof import("node:readline") => load("node:readline");
export const stream = (): typeof import("node:stream") => load("node:stream");
export const tty = (): typeof import("node:tty") => load("node:tty");
export const v8 = (): typeof import("node:v8") => load("node:v8");
export const workerThreads = (): typeof import("node:worker_threads") => load("node:worker_threads");
