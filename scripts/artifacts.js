// Makes the files of a release in target/artifacts. It publishes nothing.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { packCommand, packCrates, packSite, packTarball, placeGuest, VERSION } from "./lib/artifacts.js";
import { buildPlayground, buildWasm } from "./lib/build.js";
import { requireCompilers } from "./lib/needs.js";
import { targetFolder } from "./lib/paths.js";
import { Failure, main } from "./lib/process.js";

const USUAL_PARTS = ["command", "crates", "npm", "site"];
const PARTS = [...USUAL_PARTS, "guest"];

await main(() => {
  const { values, positionals } = parseArgs({ options: { tag: { type: "string" } }, allowPositionals: true });
  const parts = positionals.length > 0 ? positionals : USUAL_PARTS;
  if (parts.some((part) => !PARTS.includes(part))) {
    throw new Failure(`usage: npm run artifacts -- ${PARTS.map((part) => `[${part}]`).join(" ")} [--tag TAG]`);
  }
  if (values.tag !== undefined && values.tag !== `v${VERSION}`) {
    throw new Failure(`the tag is ${values.tag}, but the version is ${VERSION}, whose tag is v${VERSION}`);
  }
  requireCompilers();

  const folder = path.join(targetFolder, "artifacts");
  fs.mkdirSync(folder, { recursive: true });
  if (parts.includes("command")) packCommand(folder);
  if (parts.includes("crates")) packCrates(folder);
  if (parts.includes("npm") || parts.includes("site")) {
    buildWasm();
    buildPlayground();
  }
  if (parts.includes("npm")) packTarball(folder);
  if (parts.includes("site")) packSite(folder);
  if (parts.includes("guest")) placeGuest();
});
