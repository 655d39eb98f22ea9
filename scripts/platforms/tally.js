// Runs checks one at a time, and counts how they end.

import { Failure } from "../lib/process.js";

/** @typedef {{ kind: "passed" | "skipped" | "failed", detail?: string }} Verdict */

/**
 * Names each check that is skipped or fails, and throws if any has failed.
 * @param {string} subject What the checks are, such as "scenarios".
 * @param {string[]} titles
 * @param {(title: string) => Promise<Verdict>} attempt
 */
export async function tally(subject, titles, attempt) {
  const start = performance.now();
  const counts = { passed: 0, skipped: 0, failed: 0 };
  for (const title of titles) {
    const { kind, detail = "" } = await attempt(title);
    counts[kind] += 1;
    if (kind === "skipped") console.log(`skip ${title}: ${detail}`);
    if (kind === "failed") console.log(`FAIL ${title}\n${detail.trim()}`.replaceAll("\n", "\n  "));
  }
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`${subject}: ${counts.passed} passed, ${counts.skipped} skipped, ${counts.failed} failed, in ${seconds} s`);
  if (counts.failed > 0) throw new Failure(`${counts.failed} of the ${subject} failed`);
}

/**
 * One step's failure does not hide the next one's.
 * @param {(() => void | Promise<void>)[]} steps
 */
export async function runAll(steps) {
  const messages = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      messages.push(error.message);
    }
  }
  if (messages.length > 0) throw new Failure(messages.join("\n"));
}
