// Installing the last commit from git. Each test builds from nothing, so `npm test` leaves them out.

import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { root } from "../../scripts/lib/paths.js";
import { checkCommand, checkPackage, emptyFolder, npmInstall, succeed } from "../support/install.js";

const repository = pathToFileURL(path.resolve(root)).href;

function inEmptyFolder(check) {
  return (t) => {
    const folder = emptyFolder();
    t.after(() => fs.rmSync(folder, { recursive: true }));
    check(folder);
  };
}

test("npm install git+file://", inEmptyFolder((folder) => {
  npmInstall(folder, `git+${repository}`);
  checkPackage(folder);
}));

test("cargo install --git", inEmptyFolder((folder) => {
  succeed(["cargo", "install", "--git", repository, "--root", folder, "trufa-cli"], folder);
  checkCommand([path.join(folder, "bin/trufa")], folder);
}));
