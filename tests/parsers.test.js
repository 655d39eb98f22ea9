// Seeded mutations of what our parsers read. Each gives Lua's answer, and no dump gets past its checks.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { findLua, plainEnvironment } from "../scripts/lib/lua.js";
import { HOSTS, root } from "../scripts/lib/paths.js";
import { capture } from "../scripts/lib/process.js";
import { onHost } from "./fuzz/compare.js";

const lua = findLua();
const skip = !lua && !process.env.CI && "needs lua5.4";
const SEED = process.env.FUZZ_SEED ?? "1";
const COUNT = Number(process.env.FUZZ_COUNT ?? 4000);

const folder = path.join(root, "tests/cases/tiers");
const sources = fs.readdirSync(folder).filter((name) => name.endsWith(".lua")).toSorted();

async function answers(words, parser) {
  const script = [path.join(root, "tests/fuzz/parsers.lua"), parser, SEED, String(COUNT), ...sources];
  const { stdout, stderr, problem } = await capture([...words, ...script], { cwd: folder, env: plainEnvironment, timeoutSeconds: 600 });
  assert.equal(problem, undefined, `seed ${SEED}: ${stderr}`);
  const lines = stdout.toString("latin1").split("\n").slice(0, -1);
  assert.equal(lines.length, COUNT);
  return lines;
}

/** Releases of Lua 5.4 differ in which line they take a call's bracket to be on. */
const comparable = (line) => line.replace(/ \(to close '\(' at line \d+\)/, "");

for (const host of HOSTS) {
  for (const parser of ["source", "pattern", "format", "pack", "number"]) {
    test(`${parser}, ${host}`, { skip }, async () => {
      const [expected, found] = await Promise.all([answers([lua], parser), answers(onHost(host, []), parser)]);
      found.forEach((line, index) => assert.equal(comparable(line), comparable(expected[index]), `seed ${SEED}, input ${index + 1}`));
    });
  }

  test(`dump, ${host}`, async () => {
    for (const line of await answers(onHost(host, []), "dump")) {
      assert.match(line, /^\d+ (true function|false nil "(dump: bad binary format \(.+\)|attempt to load a text chunk.*)")$/, `seed ${SEED}`);
    }
  });
}
