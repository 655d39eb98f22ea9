// The inliners' reasons in plain words, each with the setting that would change it. docs/inlining.md lists the reasons.

import { CONTROLS, type Settings, valueOf } from "../state/settings.ts";
import type { Call, Inliner } from "./types.ts";
import { formatRough } from "./wording.ts";

export interface Verdict {
  words: string;
  /** The key of the setting that stands in the way. */
  setting?: string;
}

const RECURSION_SETTINGS: Record<Inliner, string> = {
  tree: "maxRecursiveInlining",
  greedy: "inliningMaxRecursiveDepth",
  graph: "graphMaxRecursiveInlining",
};

/** The graph inliner's formulas that start from the modest limit. The others start from the generous one. */
const MODEST_FORMULAS = new Set<unknown>(["static-size", "minimum-code-size", "dynamic-size"]);
const NO_MORE_BETS = { words: "the caller no longer bets on its callees" };

/** By reason. `#` stands for a number, and `$1` and `$2` for the first and second. */
const VERDICTS = new Map<string, Verdict>([
  ["number of recursions > #", { words: "it is inlined into itself enough" }],
  ["totalNodeCount > #", { words: "the caller would outgrow $1 nodes", setting: "inliningMaxCallerSize" }],
  ["deepNodeCount * callSites > #", { words: "a copy for each call would pass $1 nodes", setting: "inliningMaxCallerSize" }],
  ["nodeCount > #", { words: "it has more than $1 nodes", setting: "inliningMaxCalleeSize" }],
  ["frequency < #", { words: "it is called too seldom, under $1", setting: "inliningMinFrequency" }],
  ["level > #", { words: "it is nested more than $1 calls deep", setting: "maxInlineLevel" }],
  ["too large # > #", { words: "its size, $1, is over this call’s $2", setting: "maxGreedyInlineSize" }],
  ["compiled code too large # > #", { words: "its code has $1 bytes, over $2", setting: "smallCompiledCodeSize" }],
  ["cut off by weight #", { words: "it is too large for the room that is left", setting: "maxInlineWeight" }],
  ["cut off by max-desired-size", { words: "the caller was full before its turn", setting: "maxDesiredSize" }],
  ["polymorphic inlining disabled", { words: "this call reaches several functions", setting: "inlinePolymorphicCalls" }],
  ["megamorphic inlining disabled", { words: "this call reaches too many functions", setting: "inlineMegamorphicCalls" }],
  ["monomorphic inlining disabled", NO_MORE_BETS],
  ["callee has lost a speculation that the caller still uses", { words: "its guards have failed too often" }],
  ["one of several callees not inlinable", { words: "another callee of this call cannot be inlined" }],
  ["host function without intrinsic", { words: "it is built in, and has no nodes" }],
  ["not initialized", { words: "it had not run yet" }],
  ["not called", { words: "the call has not run lately" }],
  ["empty profile", { words: "the call had not run yet" }],
  ["dead code", { words: "the call was optimized away" }],
  ["declined by the site", { words: "this kind of call cannot take a copy" }],
  ["marked not for inlining", { words: "the language forbids it for this call" }],
  ["marked non-inlinable", { words: "the language forbids it for this function" }],
  ["size # <= #", { words: "size $1, within $2" }],
]);

const NUMBER = /\d+(?:\.\d+)?/g;

/** A reason that the page does not know is given as the engine wrote it. A file does not tell its `settings`. */
export function verdictOf({ decision, reason }: Call, inliner: Inliner, settings?: Settings): Verdict {
  if (reason === undefined) return { words: decision.forced ? "the language asks for it" : "within the budget" };
  const bare = reason.replace(/ \(cached\)$/, "");
  const verdict = lookUp(bare.replaceAll(NUMBER, "#"), inliner, settings);
  if (!verdict) return { words: bare };
  const numbers = bare.match(NUMBER)?.map((text) => formatRough(Number(text))) ?? [];
  return { ...verdict, words: verdict.words.replaceAll(/\$(\d)/g, (_, place) => numbers[Number(place) - 1] ?? "") };
}

/** For some reasons, the setting to change depends on the others. */
function lookUp(pattern: string, inliner: Inliner, settings: Settings | undefined): Verdict | undefined {
  const verdict = VERDICTS.get(pattern);
  if (!verdict) return undefined;
  if (pattern === "number of recursions > #") return { ...verdict, setting: RECURSION_SETTINGS[inliner] };
  if (pattern === "too large # > #" && MODEST_FORMULAS.has(settings?.graphDecision)) return { ...verdict, setting: "maxInlineSize" };
  // With its switch on, a shape is refused only because the caller's guards have missed too often.
  const control = CONTROLS.find(({ key }) => key === verdict.setting);
  return control && settings && valueOf(control, settings) === true ? NO_MORE_BETS : verdict;
}
