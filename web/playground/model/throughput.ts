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
  for (const [index, sample] of samples.entries()) {
    const [elapsed, next] = [sample.time - last.time, samples[index + 1]];
    // A wide interval stands alone, such as a pause to compile, or it would borrow the work before it.
    const endsStep = !next || isWideEnough(last.time, sample.time) || isWideEnough(sample.time, next.time);
    if (elapsed < MIN_INTERVAL || !endsStep) continue;
    found.push({ from: last.time, to: sample.time, perSecond: (Math.max(0, sample.work - last.work) / elapsed) * 1000 });
    last = sample;
  }
  return found;
}
