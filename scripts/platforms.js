// Runs Trufa on the platforms that `npm test` does not reach. One platform's failure does not hide the next one's.

import { parseArgs } from "node:util";
import { Failure, main } from "./lib/process.js";
import { choose } from "./lib/runs.js";
import { JAVASCRIPT_PLATFORMS } from "./platforms/javascript.js";
import { NATIVE_PLATFORMS } from "./platforms/native.js";

const PLATFORMS = { ...JAVASCRIPT_PLATFORMS, ...NATIVE_PLATFORMS };

await main(async () => {
  const { positionals } = parseArgs({ allowPositionals: true });
  const names = choose("platform", positionals.length > 0 ? positionals : undefined, Object.keys(PLATFORMS));
  const failed = [];
  for (const name of names) {
    console.error(`\n== ${name}`);
    try {
      await PLATFORMS[name]?.();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new Failure(`failed platforms: ${failed.join(", ")}`);
  console.error(`\npassed: ${names.join(", ")}`);
});
