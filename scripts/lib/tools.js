// Installs the programs that only some checks need: from conda-forge into the user's cache, or from Debian.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Failure, probe, run } from "./process.js";

/** Where installed tools are kept between runs. */
export const toolsFolder = path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "trufa");

/**
 * Installs packages of conda-forge, unless that has been done.
 * @param {string} name Their folder in the cache, which must change when the packages do.
 * @param {string[]} packages
 * @returns {string} The folder of their programs.
 */
export function installFromConda(name, packages) {
  const prefix = path.join(toolsFolder, name);
  const bin = path.join(prefix, "bin");
  const stamp = path.join(prefix, ".complete");
  if (fs.existsSync(stamp)) return bin;
  if (!probe(["micromamba", "--version"])) throw new Failure(`put micromamba on PATH, to install ${packages.join(" and ")}`);
  // An interrupted installation leaves a folder that micromamba refuses.
  fs.rmSync(prefix, { recursive: true, force: true });
  run(["micromamba", "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
  fs.writeFileSync(stamp, "");
  return bin;
}

/**
 * Installs those of Debian's packages that are missing.
 * @param {string[]} packages
 */
export function installFromDebian(packages) {
  const missing = packages.filter((name) => probe(["dpkg-query", "-W", "-f", "${db:Status-Status}", name]) !== "installed");
  if (missing.length === 0) return;
  if (!probe(["apt-get", "--version"])) throw new Failure(`this needs Debian's ${missing.join(", ")}, and there is no apt-get`);
  const asRoot = [...(process.getuid?.() === 0 ? [] : ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive"];
  run([...asRoot, "apt-get", "update", "-qq"]);
  run([...asRoot, "apt-get", "install", "-y", "-qq", "--no-install-recommends", ...missing]);
}
