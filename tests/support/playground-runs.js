// Native runs for the playground to open.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { commandFor } from "../../scripts/lib/paths.js";

/** Writes `files` to a folder named `project`, and gives `use` its path. */
export async function withProject(files, use) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-playground-"));
  const folder = path.join(scratch, "project");
  try {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), text);
    }
    return await use(folder);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

/** The text of the events file from running the first of `files`. */
export function eventsOf(files, flags = []) {
  return withProject(files, (folder) => {
    const [command] = commandFor("trufa", "native");
    const words = ["--events=run.jsonl", "--background-compilation=false", ...flags, Object.keys(files)[0]];
    const { status, stderr } = spawnSync(command, words, { cwd: folder, encoding: "utf8", env: { LUA_PATH: "./?.lua;./?/init.lua" } });
    assert.equal(status, 0, stderr);
    return fs.readFileSync(path.join(folder, "run.jsonl"), "utf8");
  });
}
