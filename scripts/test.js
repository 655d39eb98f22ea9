// Builds everything and runs every test. One suite's failure does not hide the next one's.

import fs from "node:fs";
import path from "node:path";
import { buildChecked, buildGuest, buildNative, buildPlayground, buildWasm, CHECKED_RELEASE } from "./lib/build.js";
import { root } from "./lib/paths.js";
import { Failure, main, run } from "./lib/process.js";

function testRust() {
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
  const files = fs.readdirSync(path.join(root, "tests")).filter((name) => name.endsWith(".test.js"));
  run([process.execPath, "--test", ...files.map((name) => path.join("tests", name))]);
}

await main(() => {
  buildNative();
  buildChecked();
  buildWasm();
  buildPlayground();
  const failed = [];
  for (const [name, suite] of Object.entries({ Rust: testRust, cases: testCases, Node: testNode })) {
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
