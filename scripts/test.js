// Builds everything and runs every test, or the suites that are named. One suite's failure does not hide the next one's.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { buildChecked, buildGuest, buildNative, buildPlayground, buildWasm, CHECKED_RELEASE } from "./lib/build.js";
import { requireCompilers, requireNodeForPlayground, warnOfMissingTestTools } from "./lib/needs.js";
import { root, targetFolder } from "./lib/paths.js";
import { Failure, main, run } from "./lib/process.js";

/** These link and preload shared libraries as Linux does. */
const LINUX_TESTS = ["c-api.test.js", "c-modules.test.js"];

function testRust() {
  run(["cargo", "test", "--profile=tool", "--package=trufa-hot-parts"]);
  try {
    run(["cargo", "test", "--release", "--no-fail-fast", "--features=trufa/serde", ...CHECKED_RELEASE], { env: buildGuest() });
  } finally {
    // Integration tests leave their checked commands where the real ones belong.
    buildNative();
  }
}

function testCases() {
  run([process.execPath, "scripts/cases.js"]);
  // Other processors than x86-64 have only Cranelift.
  const compiling = ["--host", "checked", "--mode", "compile,deopt"];
  run([process.execPath, "scripts/cases.js", ...compiling, "--", "--code-generator=cranelift"]);
  // The policies are the same code on every host, so only the checked build tries them all.
  for (const policy of ["tree", "greedy", "graph", "off"]) {
    for (const splitting of ["--splitting=false", "--splitting-policy=size"]) {
      const selection = ["--host", "checked", "--mode", "compile"];
      run([process.execPath, "scripts/cases.js", ...selection, "--", `--inlining-policy=${policy}`, splitting]);
    }
  }
}

function testNode() {
  const skipped = process.platform === "linux" ? [] : LINUX_TESTS;
  for (const name of skipped) console.error(`warning: ${name} is skipped, as it needs Linux`);
  const files = fs.readdirSync(path.join(root, "tests")).filter((name) => name.endsWith(".test.js") && !skipped.includes(name));
  // A line for each test would bury the failures of the suites before this one.
  const report = path.join(targetFolder, "node-tests.tap");
  const reporters = [["dot", "stdout"], ["tap", report]].flatMap(([name, to]) => [`--test-reporter=${name}`, `--test-reporter-destination=${to}`]);
  try {
    run([process.execPath, "--test", ...reporters, ...files.map((name) => path.join("tests", name))]);
  } finally {
    const lines = fs.existsSync(report) ? fs.readFileSync(report, "utf8").split("\n") : [];
    console.log(lines.filter((line) => /^# \w+ [\d.]+$|^\s*ok .* # SKIP/.test(line)).join("\n"));
  }
}

const SUITES = { rust: testRust, cases: testCases, node: testNode };

await main(async () => {
  const { positionals } = parseArgs({ allowPositionals: true });
  const names = positionals.length > 0 ? positionals : Object.keys(SUITES);
  if (names.some((name) => !Object.hasOwn(SUITES, name))) throw new Failure("usage: npm test -- [rust] [cases] [node]");
  requireCompilers();
  requireNodeForPlayground();
  // With `CI` set, a test fails where it would skip for lack of one of Debian's packages. Other systems cannot have them.
  if (!fs.existsSync("/etc/debian_version")) delete process.env.CI;
  if (names.includes("node")) await warnOfMissingTestTools();

  buildNative();
  buildChecked();
  buildWasm();
  buildPlayground();
  const failed = [];
  for (const [name, suite] of Object.entries(SUITES)) {
    if (!names.includes(name)) continue;
    try {
      suite();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new Failure(`failed suites: ${failed.join(", ")}`);
});
