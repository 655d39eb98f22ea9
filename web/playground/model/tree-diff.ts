// A compilation's calls, with what changed since the same function's previous compilation.

import type { Call, Compilation } from "./types.ts";
import { isEntry } from "./wording.ts";

export type Change = "new" | "gone" | "now inlined" | "now refused";

export interface ComparedCall {
  call: Call;
  change?: Change;
  /** The callee's size last time, if it differs. */
  formerNodes?: number;
  children: ComparedCall[];
}

export function previousOf({ lane, number }: Compilation): Compilation | undefined {
  return lane.compilations[number - 2];
}

export function compareCalls(compilation: Compilation): ComparedCall[] {
  return compare(compilation.calls, previousOf(compilation)?.calls);
}

export function plainCalls(compilation: Compilation): ComparedCall[] {
  return compare(compilation.calls, undefined);
}

/** A split copy counts as the function that it copies. */
function keyOf({ decision: { site, callee } }: Call): string {
  return `${site.line} ${callee.source.file}:${callee.source.line} ${callee.name}`;
}

function compare(calls: Call[], former: Call[] | undefined): ComparedCall[] {
  if (!former) return calls.map((call) => ({ call, children: compare(call.children, undefined) }));
  const unmatched = Map.groupBy(former, keyOf);
  const compared = calls.map((call): ComparedCall => {
    const twin = unmatched.get(keyOf(call))?.shift();
    const children = compare(call.children, twin?.children ?? []);
    if (!twin) return { call, change: "new", children };
    const [now, then] = [call.decision, twin.decision];
    const verdict = now.event === "inline success" ? "now inlined" : "now refused";
    return {
      call,
      change: now.event === then.event ? undefined : verdict,
      formerNodes: now.ownNodes === then.ownNodes ? undefined : then.ownNodes,
      children,
    };
  });
  const gone = [...unmatched.values()].flat().map((call): ComparedCall => ({ call, change: "gone", children: [] }));
  return [...compared, ...gone];
}

export function countChanges(calls: ComparedCall[], counts = new Map<Change, number>()): Map<Change, number> {
  for (const { change, children } of calls) {
    if (change) counts.set(change, (counts.get(change) ?? 0) + 1);
    countChanges(children, counts);
  }
  return counts;
}

/** A loop entry counts for less, as it mostly repeats the tree of a function that it calls. */
const weight = ({ callCount, lane }: Compilation) => callCount * (isEntry(lane.target) ? 0.4 : 1);

/** The compilation with the most to show: the largest tree, and of equal ones the latest. */
export function mostTelling(compilations: Compilation[]): Compilation | undefined {
  return compilations.reduce<Compilation | undefined>((best, it) => (best && weight(best) > weight(it) ? best : it), undefined);
}
