// The fields of events that the views read, for checking a file. Those that older engines lack have defaults.

import * as v from "valibot";

/** Deeper than any inliner goes, and shallow enough to recurse on. */
const MAX_LEVEL = 1000;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const real = v.pipe(v.number(), v.finite());
const text = v.string();
const flag = v.boolean();

const position = v.object({ file: text, line: count });
const target = v.object({ id: count, name: text, source: position, compiled: flag, split: flag });
const size = v.object({ nodes: count, polymorphic: count, megamorphic: count });
const frames = v.array(v.object({ function: text, source: position }));

const node = v.object({ node: text, class: text, source: position, specializations: v.array(text), cost: text, parent: v.optional(count) });

const CAUSES = [
  v.object({ kind: v.literal("node replaced"), node: text, oldClass: text, newClass: text, source: position }),
  v.object({ kind: v.literal("assumption broken"), written: text, source: v.optional(position) }),
  v.object({ kind: v.literal("speculation failed"), exit: text, source: position }),
  v.object({ kind: v.literal("object collected") }),
] as const;
const laterCause = v.object({ kind: v.pipe(text, v.notValues(CAUSES.map((cause) => cause.entries.kind.literal))) });

const event = (entries: v.ObjectEntries) => v.object({ event: text, time: real, target, ...entries });

const invalidation = event({ reason: text, cause: v.union([...CAUSES, laterCause]) });
const polymorphism = event({ node: text, class: text, source: position });
const decision = event({
  callee: target,
  site: position,
  level: v.pipe(count, v.maxValue(MAX_LEVEL)),
  size,
  ownNodes: count,
  frequency: v.nullable(real, 0),
  score: v.nullable(real, 0),
  forced: flag,
  reason: v.optional(text),
});

const greedySite = event({ callee: target, site: position, level: count, calls: count, window: count });
const samples = event({
  functions: v.array(v.object({ name: text, source: v.optional(position) })),
  stacks: v.array(v.object({ frames: v.array(v.tuple([count, count])), tier: text, time: v.pipe(real, v.minValue(0)) })),
});

export const EVENT_SCHEMAS = new Map<unknown, v.GenericSchema>(
  Object.entries({
    "first run": event({}),
    progress: event({ work: count }),
    samples,
    nodes: event({ nodes: v.array(node) }),
    "inline start": event({ size }),
    "inline success": decision,
    "inline failed": decision,
    "inline done": event({ size }),
    inlining: event({ chain: frames, reason: text }),
    "not inlining": event({}),
    inlined: greedySite,
    remaining: greedySite,
    "opt queued": event({ size }),
    "opt done": event({
      size,
      graphTime: real,
      codeTime: real,
      inlinedCalls: count,
      dispatchedCalls: count,
      graphNodes: count,
      codeSize: count,
      removedAllocations: v.optional(v.array(position), []),
    }),
    "opt fail": event({ reason: text, willRetry: flag }),
    "opt invalidated": invalidation,
    "opt unqueued": invalidation,
    "opt deferred": event({ timespan: real, limit: real }),
    exit: event({ reason: text, source: position, guard: v.optional(text), value: v.optional(text), frames }),
    listing: event({ stage: text, text, sources: v.optional(v.array(v.object({ row: count, source: v.optional(position) })), []) }),
    split: event({ site: position }),
    polymorphic: polymorphism,
    megamorphic: polymorphism,
    summary: event({ calls: count, inlinedSites: count, dispatchedSites: count, nodes: count, disabled: flag }),
  }),
);
