// Checks that the crate still has the public items of the released commit.

import { parseArgs } from "node:util";
import { Failure, main, probe, run } from "./lib/process.js";

const RELEASE = "69ac54f";

await main(() => {
  const { values } = parseArgs({ options: { against: { type: "string", default: RELEASE } } });
  if (!probe(["cargo", "semver-checks", "--version"])) {
    throw new Failure("cargo-semver-checks is missing: install it with `cargo install cargo-semver-checks --locked`");
  }
  // A minor release may add and deprecate. Left to the version numbers, 0.2 would be allowed to break anything.
  run(["cargo", "semver-checks", "--package=trufa", "--all-features", "--release-type=minor", `--baseline-rev=${values.against}`]);
});
