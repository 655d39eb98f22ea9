// Work per second, from the engine's running total.

import type { Progress } from "./types.ts";

/** In milliseconds. A browser's clock is too coarse to time anything shorter. */
const MIN_INTERVAL = 0.15;
/** Wide steps smooth out the noise of a busy machine. A turning point ends a step early. */
const [MIN_PIXELS, STEP_PIXELS] = [2, 40];

export interface Rate {
  from: number;
  to: number;
  perSecond: number;
}

/** Joins reports into steps. `widthOf` gives an interval's pixels. */
export function rates(reports: Progress[], widthOf: (from: number, to: number) => number): Rate[] {
  const found: Rate[] = [];
  let last: Progress = { time: 0, work: 0 };
  for (const report of reports) {
    const elapsed = report.time - last.time;
    const least = report.isTurningPoint || report === reports.at(-1) ? MIN_PIXELS : STEP_PIXELS;
    if (elapsed < MIN_INTERVAL || widthOf(last.time, report.time) < least) continue;
    found.push({ from: last.time, to: report.time, perSecond: (Math.max(0, report.work - last.work) / elapsed) * 1000 });
    last = report;
  }
  return found;
}
