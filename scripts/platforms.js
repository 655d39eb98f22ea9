// Runs Trufa on the platforms that `npm test` does not reach. One platform's failure does not hide the next one's.

import { parseArgs } from "node:util";
import { buildPlayground, buildWasm } from "./lib/build.js";
import { Failure, main } from "./lib/process.js";
import { choose } from "./lib/runs.js";
import { NATIVE_PLATFORMS } from "./platforms/native.js";

/**
 * The native platforms need neither the package nor npm's, so those are built and loaded only if they may be wanted.
 * @param {string[]} names
 */
async function platformsFor(names) {
  if (names.length > 0 && names.every((name) => Object.hasOwn(NATIVE_PLATFORMS, name))) return NATIVE_PLATFORMS;
  buildWasm();
  buildPlayground();
  const { JAVASCRIPT_PLATFORMS } = await import("./platforms/javascript.js");
  return { ...JAVASCRIPT_PLATFORMS, ...NATIVE_PLATFORMS };
}

await main(async () => {
  const { positionals } = parseArgs({ allowPositionals: true });
  const platforms = await platformsFor(positionals);
  const names = choose("platform", positionals.length > 0 ? positionals : undefined, Object.keys(platforms));
  const failed = [];
  for (const name of names) {
    console.error(`\n== ${name}`);
    try {
      await platforms[name]?.();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new Failure(`failed platforms: ${failed.join(", ")}`);
  console.error(`\npassed: ${names.join(", ")}`);
});
