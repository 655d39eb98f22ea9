// What the profile's table says of each function. Its copies and its compiled loops count as the function.

import { TIERS } from "../../model/profile.ts";
import type { Recording } from "../../model/recording.ts";
import type { GuestFunction, Lane } from "../../model/types.ts";
import { formatCount, formatShare, formatTime, isEntry } from "../../model/wording.ts";
import { type Child, h } from "../dom.ts";

export interface Column {
  title: string;
  meaning: string;
  needsProfile?: boolean;
  /** `undefined` while the engine has not reported it. */
  value(guest: GuestFunction, recording: Recording): string | number | undefined;
  /** By default a count. */
  draw?(value: number, guest: GuestFunction, recording: Recording): Child;
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const overLanes = (count: (lane: Lane) => number) => (guest: GuestFunction) => sum(guest.lanes.map(count));
const compileTime = ({ compilations }: Lane) => sum(compilations.map(({ done }) => (done ? done.graphTime + done.codeTime : 0)));
const ownSummary = ({ lanes }: GuestFunction) => lanes.find(({ summary }) => summary)?.summary;

function callsOf({ lanes }: GuestFunction): number | undefined {
  const counts = lanes.flatMap(({ target, summary }) => (summary && !isEntry(target) ? summary.calls : []));
  return counts.length > 0 ? sum(counts) : undefined;
}

/** Compiled code does not count its calls, so the number is whole only for what the interpreter alone has run. */
function drawCalls(calls: number, { lanes }: GuestFunction, { droppedEvents }: Recording): Child {
  const isWhole = droppedEvents === 0 && lanes.every(({ target, spans }) => isEntry(target) || spans.length === 1);
  return isWhole ? formatCount(calls) : h("span", { title: "Calls of its compiled code are not counted" }, `at least ${formatCount(calls)}`);
}

function drawTime(time: number, _: GuestFunction, { profile }: Recording): Child {
  return [formatTime(time), h("small", { class: "share" }, formatShare(profile.shareOf(time)))];
}

function mainTier(guest: GuestFunction, { profile }: Recording): string | undefined {
  return profile.timeOf(guest)?.tiers.largest;
}

/** A bar of its own time, in the colours of what that was spent on. */
export function tierBar(guest: GuestFunction, { profile }: Recording): Child {
  const parts = TIERS.flatMap((tier) => {
    const time = profile.timeOf(guest)?.tiers.get(tier);
    return time ? h("i", { "data-tier": tier, style: `flex-grow:${time * 1000}`, title: `${tier}: ${formatTime(time)}` }) : [];
  });
  return parts.length > 0 && h("span", { class: "tier-bar" }, parts);
}

export const NAME: Column = { title: "Function", meaning: "With its copies and its compiled loops", value: ({ name }) => name };

export const OWN_TIME: Column = {
  title: "Own time",
  meaning: "On its own lines, with the library functions that they call and the collector's work for them",
  needsProfile: true,
  value: (guest, { profile }) => profile.ownTimeOf(guest),
  draw: drawTime,
};

export const MOSTLY: Column = { title: "Mostly", meaning: "What most of its own time was spent on", needsProfile: true, value: mainTier };

export const CALLS: Column = { title: "Calls", meaning: "Compiled code does not count its calls", value: callsOf, draw: drawCalls };

export const COLUMNS: Column[] = [
  NAME,
  OWN_TIME,
  { title: "Total", meaning: "With all that it calls", needsProfile: true, value: (guest, { profile }) => profile.timeOf(guest)?.total ?? 0, draw: drawTime },
  MOSTLY,
  CALLS,
  { title: "Compiled", meaning: "How often", value: overLanes(({ compilations }) => compilations.filter(({ done }) => done).length) },
  { title: "Invalidated", meaning: "How often", value: overLanes(({ invalidations }) => invalidations) },
  { title: "Exits", meaning: "From its code to the interpreter, routine ones included", value: overLanes(({ exits }) => exits) },
  { title: "JIT time", meaning: "Spent compiling it", value: overLanes(compileTime), draw: formatTime },
  { title: "Nodes", meaning: "Specialized nodes, with what is inlined", value: (guest) => ownSummary(guest)?.nodes },
  { title: "Inlined", meaning: "Call sites that are inlined", value: (guest) => ownSummary(guest)?.inlinedSites },
  { title: "Not inlined", meaning: "Call sites that stay calls", value: (guest) => ownSummary(guest)?.dispatchedSites },
];
