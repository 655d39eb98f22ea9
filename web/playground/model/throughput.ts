// Work per second, from the engine's running total.

import type { Sample } from "./types.ts";

/** In milliseconds. A browser's clock is too coarse to time anything shorter. */
const MIN_INTERVAL = 0.15;

export interface Rate {
  from: number;
  to: number;
  perSecond: number;
}

/** Joins neighbouring samples until `isWideEnough` accepts their interval. */
export function rates(samples: Sample[], isWideEnough: (from: number, to: number) => boolean): Rate[] {
  const found: Rate[] = [];
  let last: Sample = { time: 0, work: 0 };
  for (const sample of samples) {
    const elapsed = sample.time - last.time;
    if (elapsed < MIN_INTERVAL || !isWideEnough(last.time, sample.time)) continue;
    found.push({ from: last.time, to: sample.time, perSecond: (Math.max(0, sample.work - last.work) / elapsed) * 1000 });
    last = sample;
  }
  return found;
}
