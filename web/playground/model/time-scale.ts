// The timeline's axis. A function may be interpreted for a fraction of a millisecond and then run compiled
// for seconds, so the axis can stretch the short gaps between moments and squeeze the long ones.

import { type ScaleLinear, scaleLinear } from "d3-scale";
import type { Recording } from "./recording.ts";

/** A gap's width is its duration to this power: 1,000 times as long is 8 times as wide. */
const SQUEEZE = 0.3;
const MAX_KNOTS = 200;
/** In milliseconds. A shorter gap is not worth widening. */
const MIN_GAP = 0.02;

/** From milliseconds to a fraction of the whole width. */
export type TimeScale = ScaleLinear<number, number>;

export function timeScale(recording: Recording, isStretched: boolean): TimeScale {
  const end = Math.max(recording.duration, MIN_GAP);
  const knots = [0, ...(isStretched ? bends(recording, end) : []), end];
  let total = 0;
  const widths = knots.map((time, index) => (total += (time - (knots[index - 1] ?? 0)) ** SQUEEZE));
  return scaleLinear(knots, widths.map((width) => width / total));
}

function bends({ notable }: Recording, end: number): number[] {
  const step = Math.ceil(notable.length / MAX_KNOTS);
  const times = notable.filter((_, index) => index % step === 0).flatMap(({ time, event, compilation }) => {
    const queued = event.event === "opt done" && compilation?.lane.spans.findLast((span) => span.from < time);
    return queued ? [queued.from, time] : [time];
  });
  const kept: number[] = [];
  for (const time of times.toSorted((a, b) => a - b)) {
    if (time - (kept.at(-1) ?? 0) >= MIN_GAP && end - time >= MIN_GAP) kept.push(time);
  }
  return kept;
}
