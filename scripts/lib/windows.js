// How the runners compare the output of a native command for Windows.

import { commandSystem, isNative } from "./paths.js";

/** @param {import("./paths.js").HostName} host */
export function followsWindows(host) {
  return commandSystem === "win32" && isNative(host);
}

/**
 * Output with the line breaks that the program gave, before text mode changed them.
 * @param {Buffer} output
 */
export function withPlainBreaks(output) {
  return Buffer.from(output.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

/**
 * By case: where Lua for Windows prints something else than its `.out`.
 * @type {Record<string, [string, string][]>}
 */
const DIFFERENCES = {
  // The file's three line breaks take two bytes each.
  "library/io_and_os": [["\t29\t", "\t32\t"]],
  // A backslash separates folders.
  "library/package": [
    ["\t4\t/\n", "\t4\t\\\n"],
    ["absent/x/y", "absent/x\\y"],
  ],
};

/**
 * @param {string} name The case.
 * @param {Buffer} expected On other systems.
 */
export function expectedOnWindows(name, expected) {
  const text = expected.toString("latin1");
  return Buffer.from((DIFFERENCES[name] ?? []).reduce((sofar, [old, now]) => sofar.replaceAll(old, now), text), "latin1");
}
