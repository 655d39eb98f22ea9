// A lane per function. However long the run, a lane draws only what its pixels can tell apart.

import type { Lane, Moment, Span } from "../../model/types.ts";
import { describeMoment, formatCount, formatTime, homeOf, isEntry, nameOf, plain, plural, suffixOf } from "../../model/wording.ts";
import { type Child, h, hint } from "../dom.ts";
import type { Choose, Scene } from "../scene.ts";
import { glyph, kindOf, MARK_KINDS } from "./glyphs.ts";
import type { Viewport } from "./viewport.ts";

const MAX_LANES = 40;
const MIN_SPAN_PIXELS = 3;
const MARK_PIXELS = 18;
/** A generous width of a label's letter. */
const LETTER_PIXELS = 6.4;

export interface LaneContext {
  scene: Scene;
  choose: Choose;
  viewport: Viewport;
  showsRoutine: boolean;
}

const activity = (lane: Lane) => lane.invalidations * 100 + lane.spans.length;

export function laneRows(context: LaneContext): Child {
  const { recording, selected } = context.scene;
  // A loop that was never compiled is part of its function's story.
  const all = [...recording.lanes.values()].filter((lane) => lane.compilations.length > 0 || !isEntry(lane.target) || lane === selected.lane);
  const isSelected = (lane: Lane) => Number(lane === selected.lane || lane === selected.moment?.lane);
  // Samples do not tell a function from its copies, so they share its time.
  const timeIn = ({ guest }: Lane) => recording.profile.ownTimeOf(guest) / guest.lanes.length;
  const byInterest = (a: Lane, b: Lane) => isSelected(b) - isSelected(a) || timeIn(b) - timeIn(a) || activity(b) - activity(a);
  const shown = all.length > MAX_LANES ? all.toSorted(byInterest).slice(0, MAX_LANES) : all;
  return [
    shown.toSorted(inSourceOrder).map((lane) => laneRow(lane, context)),
    all.length > shown.length && hint(`${plural(all.length - shown.length, "quieter function")} not drawn. Select one in the profile, or by its line, to see its lane.`),
  ];
}

/** Of those on one line, such as a program and its first function, the one that ran first comes first. */
function inSourceOrder(a: Lane, b: Lane): number {
  const [here, there] = [a.target.source, b.target.source];
  return here.file.localeCompare(there.file) || here.line - there.line || (a.spans[0]?.from ?? 0) - (b.spans[0]?.from ?? 0);
}

function laneRow(lane: Lane, context: LaneContext): Child {
  const { target } = lane;
  const { scene, choose } = context;
  const label = h(
    "button",
    {
      class: "lane-name",
      tabindex: -1,
      "data-key": `lane ${target.id}`,
      title: `${nameOf(target)}, ${homeOf(target, scene.recording.mainFile)}`,
      click: () => choose({ kind: "lane", lane }),
    },
    h("code", {}, nameOf(target)),
    h("small", {}, suffixOf(target, scene.recording.mainFile)),
  );
  return h(
    "div",
    { class: "lane", role: "group", "aria-label": `Lane of ${nameOf(target)}`, "data-selected": lane === scene.selected.lane },
    label,
    h("div", { class: "track" }, spans(lane, context), marks(lane, context)),
  );
}

function spans(lane: Lane, { scene, choose, viewport }: LaneContext): Child {
  const drawn: Child[] = [];
  let left = viewport.clampedX(lane.spans[0]?.from ?? 0);
  let earliest = viewport.timeAt(left + MIN_SPAN_PIXELS);
  for (const [index, span] of lane.spans.entries()) {
    const to = lane.spans[index + 1]?.from ?? scene.recording.duration;
    if (to < earliest) continue;
    const right = viewport.clampedX(to);
    if (right <= left) break;
    const { tier, compilation } = span;
    const label = [describeSpan(span), tier].find((text) => text.length * LETTER_PIXELS + 28 < right - left);
    const attributes = {
      class: `span ${tier}`,
      style: `left:${left}px;width:${right - left}px`,
      title: `${describeSpan(span)}, for ${formatTime(to - span.from)}`,
      "data-selected": tier === "compiled" && compilation === scene.selected.compilation,
      click: () => choose(compilation?.lane === lane ? { kind: "compilation", compilation } : { kind: "lane", lane, host: compilation }),
    };
    drawn.push(h("div", attributes, label));
    [left, earliest] = [right, viewport.timeAt(right + MIN_SPAN_PIXELS)];
  }
  return drawn;
}

function describeSpan({ tier, compilation }: Span): string {
  if (tier === "inlined" && compilation) return `inlined into ${nameOf(compilation.lane.target)}`;
  return tier === "compiled" && compilation && compilation.lane.compilations.length > 1 ? `compiled #${compilation.number}` : tier;
}

const gravity = (moment: Moment) => MARK_KINDS.indexOf(kindOf(moment));

/** Moments too close to tell apart share a mark, which stands for the gravest of them. */
function marks(lane: Lane, { scene, choose, viewport, showsRoutine }: LaneContext): Child {
  const clusters: { until: number; lead: Moment; count: number; isSelected: boolean }[] = [];
  const [start, end] = [viewport.timeAt(-1), viewport.timeAt(viewport.width + 1)];
  for (const moment of lane.moments) {
    if (moment.event.event === "opt done" || (!showsRoutine && moment.isRoutine) || moment.time < start) continue;
    if (moment.time > end) break;
    let cluster = clusters.at(-1);
    if (!cluster || moment.time >= cluster.until) {
      cluster = { until: viewport.timeAt(viewport.x(moment.time) + MARK_PIXELS), lead: moment, count: 0, isSelected: false };
      clusters.push(cluster);
    }
    const excess = moment.isRoutine && cluster.lead.isRoutine ? 0 : gravity(moment) - gravity(cluster.lead);
    if (excess > 0) [cluster.lead, cluster.count] = [moment, 0];
    if (excess >= 0) cluster.count++;
    cluster.isSelected ||= moment === scene.selected.moment;
  }
  return clusters.map(({ lead, count, isSelected }) => {
    const sentence = plain(describeMoment(lead, scene.recording.mainFile));
    const title = count > 1 ? `${sentence} (and ${formatCount(count - 1)} more here)` : sentence;
    const attributes = {
      class: "mark",
      style: `left:${viewport.x(lead.time)}px`,
      tabindex: -1,
      title,
      "aria-label": title,
      "aria-current": isSelected,
      "data-key": `mark ${lead.time}`,
      click: () => choose({ kind: "moment", moment: lead }),
    };
    return h("button", attributes, glyph(kindOf(lead)), count > 1 && h("sup", {}, count > 9 ? "+" : String(count)));
  });
}
