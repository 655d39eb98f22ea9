// Each function's totals, in a table that sorts by any column.

import type { Lane } from "../model/types.ts";
import { formatCount, formatTime, nameOf, suffixOf } from "../model/wording.ts";
import { arrowKeys, type Child, h, hint, redraw } from "./dom.ts";
import type { Actions, Scene, View } from "./scene.ts";

const MAX_ROWS = 200;

interface Column {
  title: string;
  meaning: string;
  /** `undefined` while the engine has not reported it. */
  value(lane: Lane): string | number | undefined;
  format?(value: number): string;
}

const compileTime = ({ compilations }: Lane) => compilations.reduce((sum, { done }) => sum + (done ? done.graphTime + done.codeTime : 0), 0);

const NAME: Column = { title: "Function", meaning: "A function, a split copy or a loop", value: ({ target }) => nameOf(target) };
const TIME: Column = { title: "Time", meaning: "Sampled, with what is inlined into it", value: ({ time }) => time, format: formatTime };
const COLUMNS: Column[] = [
  NAME,
  { title: "State", meaning: "At the end", value: ({ spans, summary }) => (summary?.disabled ? "given up" : spans.at(-1)?.tier) },
  TIME,
  { title: "Calls", meaning: "Interpreted calls, unless the run had --call-target-profiling", value: ({ summary }) => summary?.calls },
  { title: "Nodes", meaning: "Specialized nodes, with what is inlined", value: ({ summary }) => summary?.nodes },
  { title: "Inlined", meaning: "Call sites that are inlined", value: ({ summary }) => summary?.inlinedSites },
  { title: "Not inlined", meaning: "Call sites that stay calls", value: ({ summary }) => summary?.dispatchedSites },
  { title: "Compiled", meaning: "How often", value: ({ compilations }) => compilations.filter(({ done }) => done).length },
  { title: "Invalidated", meaning: "How often", value: ({ invalidations }) => invalidations },
  { title: "Exits", meaning: "From its code to the interpreter, routine ones included", value: ({ exits }) => exits },
  { title: "JIT time", meaning: "Spent compiling it", value: compileTime, format: formatTime },
];

export class Profile implements View {
  readonly element = h("div", { class: "profile" });
  readonly #actions: Actions;
  #column = TIME;
  #isDescending = true;

  constructor(actions: Actions) {
    this.#actions = actions;
  }

  update(scene: Scene): void {
    const all = [...scene.recording.lanes.values()];
    // A run that was cut off never sends its totals.
    const lacksTotals = scene.isLive || !all.some((lane) => lane.summary);
    const lanes = all.filter((lane) => lacksTotals || lane.summary || lane.spans.length > 1);
    if (lanes.length === 0) return redraw(this.element, hint("Run a program to see each function’s totals."));
    const keyed = lanes.map((lane) => ({ lane, key: this.#column.value(lane) ?? -1 }));
    const sign = this.#isDescending ? -1 : 1;
    const sorted = keyed.toSorted(({ key: a }, { key: b }) => sign * (typeof a === "string" ? a.localeCompare(String(b)) : a - Number(b)));
    redraw(
      this.element,
      h(
        "table",
        { "aria-label": "Profile" },
        h("thead", {}, h("tr", {}, COLUMNS.map((column) => this.#heading(column, scene)))),
        arrowKeys(h("tbody", {}, sorted.slice(0, MAX_ROWS).map(({ lane }, index) => this.#row(lane, index, scene.recording.mainFile)))),
      ),
      lanes.length > MAX_ROWS && hint(`The first ${MAX_ROWS} of ${formatCount(lanes.length)} functions, in this order.`),
      scene.isLive && hint("Counts of calls and nodes arrive when the run ends."),
    );
  }

  #heading(column: Column, scene: Scene): Child {
    const click = () => {
      this.#isDescending = column === this.#column ? !this.#isDescending : COLUMNS.indexOf(column) > 1;
      this.#column = column;
      this.update(scene);
    };
    const order = column === this.#column ? (this.#isDescending ? "descending" : "ascending") : undefined;
    return h("th", { scope: "col", "aria-sort": order }, h("button", { title: column.meaning, "data-key": column.title, click }, column.title));
  }

  #row(lane: Lane, index: number, mainFile: string): Child {
    const { target } = lane;
    const attributes = { tabindex: index === 0 ? 0 : -1, "data-key": String(target.id), click: () => this.#actions.reveal(target.source) };
    const name = h("button", attributes, h("code", {}, nameOf(target)), h("small", {}, suffixOf(target, mainFile)));
    const cells = COLUMNS.slice(1).map(({ value, format = formatCount }) => {
      const it = value(lane) ?? "–";
      return h("td", { class: it === 0 && "zero" }, typeof it === "string" ? it : format(it));
    });
    return h("tr", {}, h("th", { scope: "row" }, name), cells);
  }
}
