// The same program under two settings.

import type { Outcome } from "../languages/language.ts";
import { isSameInEffect, type Settings } from "../state/settings.ts";
import type { Recording } from "./recording.ts";

/** Each is laid over the page's settings. */
export const VARIANTS: Record<string, Settings> = {
  "JIT on": { jit: true },
  "JIT off": { jit: false },
  "Tree inliner": { jit: true, inliningPolicy: "tree" },
  "Greedy inliner": { jit: true, inliningPolicy: "greedy" },
  "Graph inliner": { jit: true, inliningPolicy: "graph" },
  "No inlining": { jit: true, inliningPolicy: "off" },
  "No splitting": { jit: true, splitting: false },
};

export interface Trial {
  recording: Recording;
  output: string;
  outcome: Outcome;
}

export interface Side {
  variant: string;
  settings: Settings;
  /** Its first, or the one that failed. */
  trial?: Trial;
  /** Of the trials that finished, in milliseconds. */
  times: number[];
}

export interface Comparison {
  sides: Side[];
  isLive: boolean;
}

export type Finding = { kind: "winner"; side: Side; ratio: number } | { kind: "same settings" | "too few" | "within noise" };

/** With fewer rounds, only a wide gap is believed. */
const ENOUGH_ROUNDS = 5;
const MAX_ROUNDS = 9;
/** In milliseconds. After this long, rounds go on only while there are too few to tell. */
const TIME_FOR_ROUNDS = 1500;
/** How far apart the two sides' ranges must lie, as a ratio, with enough rounds and with fewer. */
const [MARGIN, WIDE_MARGIN] = [1.1, 2];
/** In milliseconds. A browser's clock cannot tell smaller gaps. */
const MIN_GAP = 1;

export function newComparison(variants: string[], base: Settings): Comparison {
  const sides = variants.map((variant) => ({ variant, settings: { ...base, ...VARIANTS[variant] }, times: [] }));
  return { sides, isLive: true };
}

/** The sides take turns to go first, because the browser optimizes the engine itself as it runs. */
export async function compare(
  { sides }: Comparison,
  attempt: (settings: Settings) => Promise<Trial>,
  onChange: () => void,
  signal: AbortSignal,
): Promise<void> {
  for (let round = 0; needsRound(sides, round); round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      if (signal.aborted) return;
      const trial = await attempt(side.settings);
      if (trial.outcome.kind === "finished") side.times.push(trial.outcome.time);
      if (!side.trial || trial.outcome.kind === "failed") side.trial = trial;
      onChange();
    }
  }
}

function needsRound(sides: Side[], done: number): boolean {
  if (done >= MAX_ROUNDS || sides.some(({ times }) => times.length < done)) return false;
  const spent = sides.flatMap(({ times }) => times).reduce((sum, time) => sum + time, 0);
  return spent < TIME_FOR_ROUNDS || (done < ENOUGH_ROUNDS && findingOf(sides).kind !== "winner");
}

export function median(times: number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

/** A side wins only if its slow runs clearly beat the other's fastest. */
export function findingOf(sides: Side[]): Finding {
  const [fast, slow] = sides.toSorted((a, b) => median(a.times) - median(b.times));
  const rounds = Math.min(...sides.map(({ times }) => times.length));
  if (!fast || !slow || rounds < 2) return { kind: "too few" };
  if (isSameInEffect(fast.settings, slow.settings)) return { kind: "same settings" };
  const hasEnough = rounds >= ENOUGH_ROUNDS;
  // Among enough runs, one that the machine held up is forgiven.
  const slowestOfFast = fast.times.toSorted((a, b) => b - a)[hasEnough ? 1 : 0] ?? 0;
  const fastestOfSlow = Math.min(...slow.times);
  const isClear = fastestOfSlow >= slowestOfFast * (hasEnough ? MARGIN : WIDE_MARGIN) && fastestOfSlow - slowestOfFast >= MIN_GAP;
  const ratio = median(slow.times) / median(fast.times);
  return isClear && Number.isFinite(ratio) ? { kind: "winner", side: fast, ratio } : { kind: "within noise" };
}
