// Installing the last commit from git. Each test builds from nothing, so `npm test` leaves them out.

import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { root } from "../../scripts/lib/paths.js";
import { checkCommand, checkPackage, folderFor, npmInstall, succeed } from "../support/install.js";

const repository = pathToFileURL(path.resolve(root)).href;

test("npm install git+file://", (t) => {
  const folder = folderFor(t);
  npmInstall(folder, `git+${repository}`);
  checkPackage(folder);
});

test("cargo install --git", (t) => {
  const folder = folderFor(t);
  succeed(["cargo", "install", "--git", repository, "--root", folder, "trufa-cli"], folder);
  checkCommand([path.join(folder, "bin/trufa")], folder);
});
