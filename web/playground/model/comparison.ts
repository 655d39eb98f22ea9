// The same program under two settings.

import type { Outcome } from "../languages/language.ts";
import type { Settings } from "../state/settings.ts";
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
  /** Its fastest so far. */
  trial?: Trial;
}

export interface Comparison {
  sides: Side[];
  rounds: number;
  isLive: boolean;
}

const MAX_ROUNDS = 3;
/** In milliseconds. No further round starts once the trials have taken this long. */
const TIME_FOR_ROUNDS = 1500;

/** Short trials are repeated, because the browser optimizes the engine itself as it runs. */
export async function compare(
  comparison: Comparison,
  attempt: (settings: Settings) => Promise<Trial>,
  onChange: () => void,
  signal: AbortSignal,
): Promise<void> {
  let spent = 0;
  const goesOn = () => comparison.sides.every(({ trial }) => (trial?.outcome.kind ?? "finished") === "finished");
  while (comparison.rounds < MAX_ROUNDS && spent < TIME_FOR_ROUNDS && goesOn()) {
    for (const side of comparison.sides) {
      if (signal.aborted) return;
      const trial = await attempt(VARIANTS[side.variant] ?? {});
      spent += trial.outcome.time;
      const isBetter = trial.outcome.kind === "finished" && trial.outcome.time < (side.trial?.outcome.time ?? 0);
      if (!side.trial || isBetter) side.trial = trial;
      onChange();
    }
    if (!signal.aborted) comparison.rounds++;
  }
}
