// Each kind of moment has a shape of its own, so that colour is never the only signal.

import type { Moment } from "../../model/types.ts";
import { svg } from "../dom.ts";

/** The least grave first. */
export const MARK_KINDS = ["routine", "compiled", "split", "exit", "failure", "invalidation"] as const;

export type MarkKind = (typeof MARK_KINDS)[number];

const DISC = "M8 .5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 1 0 0-15";

/** An outline, and the strokes on it. */
const SHAPES: Record<MarkKind, [string, string]> = {
  routine: ["M8 4.5a3.5 3.5 0 1 0 0 7a3.5 3.5 0 1 0 0-7", ""],
  compiled: ["M4 1.5h8l2.5 2.5v8l-2.5 2.5h-8l-2.5-2.5v-8z", "M5 8.2l2 2l4-4.4"],
  split: [DISC, "M8 12v-3.5l-2.7-3.5M8 8.5l2.7-3.5"],
  exit: ["M8 0l8 8l-8 8l-8-8z", "M8 4.5v6.5M5.5 8.5l2.5 2.5l2.5-2.5"],
  failure: ["M8 .5l8 14.5h-16z", "M8 6v3.5M8 12.3v.1"],
  invalidation: [DISC, "M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4"],
};

export function kindOf(moment: Moment): MarkKind {
  switch (moment.event.event) {
    case "opt done":
      return "compiled";
    case "opt invalidated":
    case "opt unqueued":
      return "invalidation";
    case "opt fail":
      return "failure";
    case "split":
      return "split";
    case "exit":
      return moment.isRoutine ? "routine" : "exit";
    default:
      return "routine";
  }
}

export function glyph(kind: MarkKind): SVGElement {
  const [outline, strokes] = SHAPES[kind];
  const attributes = { class: `glyph ${kind}`, viewBox: "-1 -1 18 18", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: outline }), strokes && svg("path", { d: strokes }));
}
