// How much faster Mini's sample programs run compiled than interpreted, as whole native processes.

import fs from "node:fs";
import path from "node:path";
import { commandFor, root } from "../scripts/lib/paths.js";
import { capture, Failure, main } from "../scripts/lib/process.js";

const ROUNDS = 7;
const folder = path.join(root, "examples/mini/programs");

/**
 * @param {string} file
 * @param {string[]} flags
 */
async function seconds(file, flags) {
  const outcome = await capture([...commandFor("mini", "native"), ...flags, file], { cwd: folder, env: process.env, timeoutSeconds: 60 });
  if (outcome.problem !== undefined) throw new Failure(`${file}: ${outcome.problem}`);
  return outcome.seconds;
}

await main(async () => {
  const files = fs.readdirSync(folder).filter((file) => file.endsWith(".mini"));
  let product = 1;
  for (const file of files) {
    const ratios = [];
    for (let round = 0; round < ROUNDS; round++) ratios.push((await seconds(file, ["--no-jit"])) / (await seconds(file, [])));
    const median = ratios.toSorted((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
    console.log(`${file.padEnd(20)} ${median.toFixed(1)}×`);
    product *= median;
  }
  console.log(`${"geometric mean".padEnd(20)} ${(product ** (1 / files.length)).toFixed(1)}×`);
});
