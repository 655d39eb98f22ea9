// The graph of throughput above the lanes, and the time axis below them.

import { scaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import { rates } from "../../model/throughput.ts";
import type { Sample } from "../../model/types.ts";
import { formatCompact, formatTime } from "../../model/wording.ts";
import { type Child, h, svg } from "../dom.ts";
import type { Viewport } from "./viewport.ts";

const HEIGHT = 72;
const MIN_STEP_PIXELS = 10;
const TICK_PIXELS = 90;

export function throughputRow(samples: Sample[], viewport: Viewport): Child {
  const steps = rates(samples, (from, to) => viewport.x(to) - viewport.x(from) >= MIN_STEP_PIXELS).filter(
    ({ from, to }) => viewport.x(to) > 0 && viewport.x(from) < viewport.width,
  );
  const peak = Math.max(0, ...steps.map(({ perSecond }) => perSecond));
  const y = scaleLinear([0, peak || 1], [HEIGHT, 8]).nice(2);
  const points = steps.flatMap(({ from, to, perSecond }) =>
    [from, to].map((time): [number, number] => [viewport.clampedX(time), y(perSecond)]),
  );
  const top = y.domain()[1] ?? 0;
  const ticks = peak > 0 ? [top / 2, top] : [];
  const description = `Throughput, peaking at ${formatCompact(peak)} loop iterations and calls a second`;
  return h(
    "div",
    { class: "lane throughput" },
    h(
      "div",
      { class: "throughput-label", title: "Loop iterations and calls a second. Inlined calls are not counted." },
      h("strong", {}, "Throughput"),
      h("span", {}, "iterations and calls a second"),
    ),
    svg(
      "svg",
      { width: viewport.width, height: HEIGHT, role: "img", "aria-label": description },
      ticks.map((tick) => svg("line", { class: "grid", x2: viewport.width, y1: y(tick), y2: y(tick) })),
      points.length > 0 && svg("path", { class: "area", d: area().y0(HEIGHT).y1((point) => point[1])(points) ?? "" }),
      points.length > 0 && svg("path", { class: "curve", d: line()(points) ?? "" }),
      ticks.map((tick) => svg("text", { x: 2, y: y(tick) + 12 }, formatCompact(tick))),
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
