// The graph of throughput above the lanes, and the time axis below them.

import { scaleLog } from "d3-scale";
import { area, line } from "d3-shape";
import { rates } from "../../model/throughput.ts";
import type { Progress } from "../../model/types.ts";
import { formatCompact, formatTime } from "../../model/wording.ts";
import { type Child, h, svg } from "../dom.ts";
import type { Viewport } from "./viewport.ts";

/** Between the graph and the lanes. */
const GAP = 6;
/** Compiled code can be hundreds of times as fast, so the scale is logarithmic, over this range below the peak. */
const RANGE = 500;
const TICK_PIXELS = 90;

export function throughputRow(reports: Progress[], viewport: Viewport, room: number): Child {
  const height = Math.max(0, room - GAP);
  const steps = rates(reports, (from, to) => viewport.x(to) - viewport.x(from)).filter(
    ({ from, to }) => viewport.x(to) > 0 && viewport.x(from) < viewport.width,
  );
  const peak = Math.max(0, ...steps.map(({ perSecond }) => perSecond));
  const y = scaleLog([(peak || 1) / RANGE, peak || 1], [height, 6]).clamp(true);
  const points = steps.flatMap(({ from, to, perSecond }) =>
    [from, to].map((time): [number, number] => [viewport.clampedX(time), y(perSecond)]),
  );
  const decade = 10 ** Math.floor(Math.log10(peak));
  const ticks = peak > 0 ? [decade, decade / 10, decade / 100].filter((tick) => y(tick) < height - 4) : [];
  const description = `Throughput, peaking at ${formatCompact(peak)} loop iterations and calls a second`;
  return h(
    "div",
    { class: "lane throughput" },
    h(
      "div",
      { class: "throughput-label", title: "Loop iterations and calls a second, on a logarithmic scale. Inlined calls are not counted." },
      h("strong", {}, "Throughput"),
      h("span", {}, "loop turns and calls a second"),
    ),
    svg(
      "svg",
      { width: viewport.width, height, role: "img", "aria-label": description },
      ticks.map((tick) => svg("line", { class: "grid", x2: viewport.width, y1: y(tick), y2: y(tick) })),
      points.length > 0 && svg("path", { class: "area", d: area().y0(height).y1((point) => point[1])(points) ?? "" }),
      points.length > 0 && svg("path", { class: "curve", d: line()(points) ?? "" }),
      ticks.map((tick) => svg("text", { x: -5, y: y(tick) + 3.5 }, formatCompact(tick))),
    ),
  );
}

/** The axis may be stretched, so its ticks are evenly spaced and their times are not. */
export function axisRow(viewport: Viewport): Child {
  const count = Math.max(2, Math.floor(viewport.width / TICK_PIXELS));
  const step = (index: number) => viewport.timeAt((index * viewport.width) / count);
  const ticks = Array.from({ length: count + 1 }, (_, index) => {
    const time = step(index);
    const gap = Math.min(time - step(index - 1), step(index + 1) - time);
    const decimals = Math.max(0, Math.min(4, Math.ceil(-Math.log10(gap))));
    const label = gap > Math.max(0.01, time / 100) ? formatTime(time) : `${time.toFixed(decimals)} ms`;
    return h("span", { style: `left:${(index * 100) / count}%` }, label);
  });
  return h("div", { class: "lane axis", "aria-hidden": true }, h("div"), h("div", { class: "track" }, ticks));
}
