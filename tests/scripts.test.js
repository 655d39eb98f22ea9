// What the build's scripts say when they cannot go on.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { VERSION } from "../scripts/lib/artifacts.js";
import { root } from "../scripts/lib/paths.js";
import { folder } from "./support/scratch.js";

/** With no program on the path, so that none of these can start a build. */
function failure(...words) {
  const { status, stderr } = spawnSync(process.execPath, words, { cwd: root, env: { PATH: folder }, encoding: "utf8" });
  assert.equal(status, 1, stderr);
  return stderr;
}

for (const script of ["build", "test", "artifacts"]) {
  test(`${script}.js names the compilers that are missing`, () => {
    const message = failure(`scripts/${script}.js`);
    assert.match(message, /^error: the build needs\n {2}- Rust, with `cargo` on PATH/);
    assert.equal(message.includes("a C compiler"), process.platform !== "win32");
  });
}

test("a suite's name is checked before anything is built", () => {
  assert.match(failure("scripts/test.js", "rusty"), /^error: usage: npm test -- \[rust\] \[cases\] \[node\]\n$/);
});

test("a release's tag must be that of the version", () => {
  assert.match(failure("scripts/artifacts.js", "--tag=v0.0.0"), /^error: the tag is v0\.0\.0, but the version is /);
  assert.match(failure("scripts/artifacts.js", `--tag=v${VERSION}`), /^error: the build needs/);
});
