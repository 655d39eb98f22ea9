// Work per second, from the engine's running total.

import type { Sample } from "./types.ts";

/** In milliseconds. A browser's clock is too coarse to time anything shorter. */
const MIN_INTERVAL = 0.15;
/** Wide steps smooth out the noise of a busy machine. A turning point ends a step early. */
const [MIN_PIXELS, STEP_PIXELS] = [2, 40];

export interface Rate {
  from: number;
  to: number;
  perSecond: number;
}

/** Joins samples into steps. `widthOf` gives an interval's pixels. */
export function rates(samples: Sample[], widthOf: (from: number, to: number) => number): Rate[] {
  const found: Rate[] = [];
  let last: Sample = { time: 0, work: 0 };
  for (const sample of samples) {
    const elapsed = sample.time - last.time;
    const least = sample.isTurningPoint || sample === samples.at(-1) ? MIN_PIXELS : STEP_PIXELS;
    if (elapsed < MIN_INTERVAL || widthOf(last.time, sample.time) < least) continue;
    found.push({ from: last.time, to: sample.time, perSecond: (Math.max(0, sample.work - last.work) / elapsed) * 1000 });
    last = sample;
  }
  return found;
}
