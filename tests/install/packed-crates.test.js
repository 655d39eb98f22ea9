// The command, built outside the checkout from its packed crates. That starts from nothing, so `npm test` leaves it out.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { CRATES, packCrates, VERSION } from "../../scripts/lib/artifacts.js";
import { root } from "../../scripts/lib/paths.js";
import { assertNoLocalPaths, checkCommand, emptyFolder, succeed } from "../support/install.js";

const folder = emptyFolder();
after(() => fs.rmSync(folder, { recursive: true }));

const unpacked = (name, ...rest) => path.join(folder, `${name}-${VERSION}`, ...rest);
const command = path.join(folder, "bin/trufa");

before(() => {
  packCrates(folder);
  for (const name of CRATES) succeed(["tar", "-xzf", `${name}-${VERSION}.crate`], folder);
});

/** The unpacked crates stand in for those that a registry would have. */
function install() {
  const libraries = CRATES.filter((name) => name !== "trufa-cli");
  const patches = libraries.map((name) => `--config=patch.crates-io.${name}.path=${JSON.stringify(unpacked(name))}`);
  return succeed(["cargo", "install", "--path", unpacked("trufa-cli"), "--root", folder, ...patches], folder);
}

test("each crate has the licence, and the guest has notices and no path of this machine", () => {
  const licence = fs.readFileSync(path.join(root, "LICENSE"), "utf8");
  for (const name of CRATES) assert.equal(fs.readFileSync(unpacked(name, "LICENSE"), "utf8"), licence, name);
  assert.match(fs.readFileSync(unpacked("trufa-cli", "packed/licenses.md"), "utf8"), /^- postcard /m);
  assertNoLocalPaths(unpacked("trufa-cli", "packed/guest.wasm"));
});

test("the command runs a hot loop compiled, natively and inside wasmtime", () => {
  install();
  checkCommand([command], folder);
  checkCommand([command, "--host=wasmtime"], folder);
});

test("packed without the guest, it warns, runs natively, and says that it has no wasmtime host", () => {
  fs.rmSync(unpacked("trufa-cli", "packed"), { recursive: true });
  assert.match(install().stderr, /was packed without its guest/);
  checkCommand([command], folder);
  const { status, stderr } = spawnSync(command, ["--host=wasmtime", "-v"], { encoding: "utf8" });
  assert.match(stderr, /this build has no wasmtime host/);
  assert.equal(status, 1);
});
