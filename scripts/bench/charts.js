// The charts of docs/performance.md, as SVG. Both have logarithmic axes, and marks as well as colours.

import { SUITES } from "./benchmarks.js";

/** The engines that are drawn, with a colour and the path of a mark around the origin. */
const STYLES = new Map([
  ["lua", { colour: "#555", mark: "M-4 0H4" }],
  ["luajit", { colour: "#8c6d1f", mark: "M-4-4L4 4M4-4L-4 4" }],
  ["wasmoon --no-liftoff", { colour: "#888", mark: "M-4 0H4M0-4V4" }],
  ["trufa", { colour: "#0072b2", mark: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0" }],
  ["trufa-node", { colour: "#009e73", mark: "M-4-4H4V4H-4Z" }],
  ["trufa-chromium", { colour: "#d55e00", mark: "M0-5L5 4H-5Z" }],
  ["trufa-wasmtime", { colour: "#aa4499", mark: "M0-5L5 0L0 5L-5 0Z" }],
]);
const [WIDTH, LEFT, RIGHT, TOP, ROW] = [820, 150, 790, 60, 18];

/** @type {(low: number, high: number, from: number, to: number) => (value: number) => number} */
const logarithmic = (low, high, from, to) => (value) =>
  Math.round(from + ((to - from) * Math.log(Math.min(Math.max(value, low), high) / low)) / Math.log(high / low));

/** @type {(x: number, y: number, content: string, anchor?: string, weight?: string) => string} */
const text = (x, y, content, anchor = "start", weight = "normal") =>
  `<text x="${x}" y="${y + 4}" text-anchor="${anchor}" font-weight="${weight}">${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;

/** @type {(path: string, colour?: string, width?: number) => string} */
const stroke = (path, colour = "#ddd", width = 1) => `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${width}"/>`;

/** @type {(label: string, x: number, y: number) => string} */
function mark(label, x, y) {
  const style = STYLES.get(label);
  return style ? `<g transform="translate(${x} ${y})">${stroke(style.mark, style.colour, 2)}</g>` : "";
}

/** @type {(height: number, title: string, labels: string[], parts: string[]) => string} */
function figure(height, title, labels, parts) {
  let x = 20;
  const legend = labels.filter((label) => STYLES.has(label)).map((label) => {
    const entry = mark(label, x, 38) + text(x + 10, 38, label);
    x += 40 + 6.5 * label.length;
    return entry;
  });
  const head = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">`;
  return [head, '<rect width="100%" height="100%" fill="#fff"/>', text(14, 16, title, "start", "bold"), ...legend, ...parts, "</svg>\n"].join("\n");
}

/**
 * @param {string[]} labels The engines, the reference first.
 * @param {import("./report.js").Row[]} rows
 */
export function speedChart(labels, rows) {
  const x = logarithmic(1 / 4, 32, LEFT, RIGHT);
  const parts = [];
  let y = TOP;
  for (const [suite, title] of Object.entries(SUITES).filter(([key]) => rows.some((row) => row.suite === key))) {
    parts.push(text(14, (y += ROW), title, "start", "bold"));
    for (const { name, results: [reference, ...others] } of rows.filter((row) => row.suite === suite)) {
      y += ROW;
      const marks = others.map((result, index) => (reference?.seconds && result?.seconds ? mark(labels[index + 1] ?? "", x(reference.seconds / result.seconds), y) : ""));
      parts.push(stroke(`M${LEFT} ${y}H${RIGHT}`, "#eee") + text(LEFT - 12, y, name, "end") + marks.join(""));
    }
  }
  const grid = [0.25, 0.5, 1, 2, 4, 8, 16, 32].map(
    (ratio) => stroke(`M${x(ratio)} ${TOP + ROW}V${y + 10}`, ratio === 1 ? "#333" : "#ddd") + text(x(ratio), TOP + 6, `${ratio}×`, "middle"),
  );
  return figure(y + 24, "Speed-up over native Lua 5.4, warm-up included", labels.slice(1), [...grid, ...parts]);
}

/** @param {import("./warm-up.js").Curve[]} curves */
export function warmUpChart(curves) {
  const [left, bottom, steps] = [60, 380, Math.max(...curves.map(({ times }) => times.length))];
  const [x, y] = [logarithmic(4, 4000, left, RIGHT), logarithmic(1, steps, bottom, TOP)];
  const grid = [
    ...[10, 30, 100, 300, 1000, 3000].map((time) => stroke(`M${x(time)} ${TOP}V${bottom}`) + text(x(time), bottom + 14, `${time} ms`, "middle")),
    ...[1, 3, 10, 30, 100, 300].map((count) => stroke(`M${left} ${y(count)}H${RIGHT}`) + text(left - 8, y(count), `${count}`, "end")),
  ];
  const lines = curves.map(({ label, times }) => {
    const points = new Set(times.map((time, step) => `${x(time)} ${y(step + 1)}`));
    const marks = [1, 10, 100, steps].map((count) => mark(label, x(times[count - 1] ?? 0), y(count)));
    return stroke(`M${[...points].join("L")}`, STYLES.get(label)?.colour, 1.5) + marks.join("");
  });
  return figure(bottom + 30, "Steps done since the process started", curves.map(({ label }) => label), [...grid, ...lines]);
}
