// Node's own modules, loaded for a fast start: `import` would run every lazy getter of `node:fs`,
// and most scripts never need the others.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const fs: typeof import("node:fs") = require("node:fs");
export const childProcess = (): typeof import("node:child_process") => require("node:child_process");
export const os = (): typeof import("node:os") => require("node:os");
export const tty = (): typeof import("node:tty") => require("node:tty");
export const util = (): typeof import("node:util") => require("node:util");
export const v8 = (): typeof import("node:v8") => require("node:v8");
export const workerThreads = (): typeof import("node:worker_threads") => require("node:worker_threads");
