// Two settings side by side: their times, and their trees for one function.

import { type Comparison, type Side, VARIANTS } from "../model/comparison.ts";
import { mostTelling, plainCalls } from "../model/tree-diff.ts";
import type { Compilation } from "../model/types.ts";
import { formatRough, formatTime, plural } from "../model/wording.ts";
import { type Child, h, hint, redraw, setOptions } from "./dom.ts";
import type { Actions, View } from "./scene.ts";
import { drawTree } from "./tree-drawing.ts";

const MAX_FUNCTIONS = 500;

/** Targets have other ids in each run, and splits differ, so a function is known by its name and line. */
const functionOf = ({ lane: { target } }: Compilation) => `${target.name}, line ${target.source.line}`;

export class ComparisonView implements View {
  readonly #actions: Actions;
  readonly #choices: HTMLSelectElement[];
  readonly #function = h("select", { "aria-label": "Function", change: () => this.#chooseFunction() });
  readonly #verdict = h("p", { class: "caption", role: "status" });
  readonly #sides = [h("div", { class: "side" }), h("div", { class: "side" })];
  readonly element: HTMLElement;
  #comparison: Comparison | undefined;
  #chosen: string | undefined;

  constructor(actions: Actions, onChoice: () => void) {
    this.#actions = actions;
    const names = Object.keys(VARIANTS);
    this.#choices = ["First setting", "Second setting"].map((label, index) => {
      const select = h("select", { "aria-label": label, change: () => this.#comparison && onChoice() });
      setOptions(select, names.map((name) => [name, name]), names[index] ?? "");
      return select;
    });
    const bar = h("div", { class: "bar" }, this.#choices[0], "against", this.#choices[1], this.#function);
    this.element = h("div", { class: "comparison" }, bar, this.#verdict, h("div", { class: "sides" }, this.#sides));
  }

  get variants(): string[] {
    return this.#choices.map(({ value }) => value);
  }

  show(comparison: Comparison | undefined): void {
    this.#comparison = comparison;
  }

  update(): void {
    const sides = this.#comparison?.sides ?? [];
    const all = sides.flatMap(({ trial }) => trial?.recording.compilations ?? []);
    const [functions, telling] = [[...new Set(all.map(functionOf))], mostTelling(all)];
    const chosen = functions.find((name) => name === this.#chosen) ?? (telling ? functionOf(telling) : "");
    setOptions(this.#function, [...new Set([...functions.slice(0, MAX_FUNCTIONS), chosen])].map((name) => [name, name]), chosen);
    this.#function.hidden = functions.length === 0;
    redraw(this.#verdict, this.#comparison ? verdictOf(this.#comparison) : "Choose two settings and press Compare, to run the program under each.");
    const slowest = Math.max(...sides.map(({ trial }) => trial?.outcome.time ?? 0));
    for (const [index, box] of this.#sides.entries()) {
      const side = sides[index];
      redraw(box, side && this.#side(side, slowest, chosen, box.clientWidth));
    }
  }

  #chooseFunction(): void {
    this.#chosen = this.#function.value;
    this.update();
  }

  #side({ variant, trial }: Side, slowest: number, chosen: string, room: number): Child {
    if (!trial) return h("h3", {}, variant, h("span", {}, this.#comparison?.isLive ? "…" : "not run"));
    const { recording, outcome } = trial;
    const invalidations = [...recording.lanes.values()].reduce((sum, lane) => sum + lane.invalidations, 0);
    const compilation = recording.compilations.findLast((it) => functionOf(it) === chosen);
    const ending = outcome.kind === "finished" ? "" : `${outcome.kind} after `;
    return [
      h("h3", {}, variant, h("span", {}, ending + formatTime(outcome.time))),
      h("div", { class: "meter" }, h("div", { style: `width:${(outcome.time / (slowest || 1)) * 100}%` })),
      h("p", { class: "caption" }, `${plural(recording.compilations.length, "compilation")}, ${plural(invalidations, "invalidation")}`),
      outcome.kind === "failed" && h("pre", { class: "failure" }, outcome.message),
      h(
        "div",
        { class: "canvas" },
        compilation
          ? drawTree(compilation, plainCalls(compilation), room, this.#actions.reveal)
          : hint(recording.compilations.length > 0 ? "This function was not compiled." : "Nothing was compiled, so there is no tree."),
      ),
    ];
  }
}

function verdictOf({ sides, rounds, isLive }: Comparison): Child {
  if (isLive) return "Running each in turn…";
  const finished = sides.flatMap(({ variant, trial }) => (trial?.outcome.kind === "finished" ? [{ variant, ...trial }] : []));
  const [fast, slow] = finished.toSorted((a, b) => a.outcome.time - b.outcome.time);
  if (!fast || !slow) return "The two did not both finish, so their times cannot be compared.";
  const ratio = slow.outcome.time / fast.outcome.time;
  const isClear = ratio >= 1.1 && slow.outcome.time - fast.outcome.time >= 1 && Number.isFinite(ratio);
  return [
    h("strong", {}, isClear ? `${fast.variant} is ${formatRough(ratio)}× as fast. ` : "Too close to call. "),
    fast.output === slow.output ? "Both printed the same. " : "They printed different things. ",
    rounds > 1 ? `Each time is the best of ${rounds}, compiling included.` : "Each ran once, and the times include compiling.",
  ];
}
