// Two settings side by side: their times, and their trees for one function.

import { type Comparison, findingOf, median, type Side, VARIANTS } from "../model/comparison.ts";
import { mostTelling, plainCalls } from "../model/tree-diff.ts";
import type { Compilation, GuestFunction } from "../model/types.ts";
import { formatRough, formatTime, homeOf, plural } from "../model/wording.ts";
import { type Child, h, hint, redraw, setOptions } from "./dom.ts";
import { Picker } from "./picker.ts";
import type { Choose, Scene, View } from "./scene.ts";
import { drawTree } from "./tree-drawing.ts";

export class ComparisonView implements View {
  readonly #choose: Choose;
  readonly #choices: HTMLSelectElement[];
  readonly #function = new Picker("Function");
  readonly #verdict = h("p", { class: "caption", role: "status" });
  readonly #sides = [h("div", { class: "side" }), h("div", { class: "side" })];
  readonly element: HTMLElement;
  #comparison: Comparison | undefined;

  constructor(choose: Choose, onChoice: () => void) {
    this.#choose = choose;
    const names = Object.keys(VARIANTS);
    this.#choices = ["First setting", "Second setting"].map((label, index) => {
      const select = h("select", { "aria-label": label, change: () => this.#comparison && onChoice() });
      setOptions(select, names.map((name) => [name, name]), names[index] ?? "");
      return select;
    });
    const bar = h("div", { class: "bar" }, this.#choices[0], "against", this.#choices[1], this.#function.element);
    this.element = h("div", { class: "comparison" }, bar, this.#verdict, h("div", { class: "sides" }, this.#sides));
  }

  get variants(): string[] {
    return this.#choices.map(({ value }) => value);
  }

  show(comparison: Comparison | undefined): void {
    this.#comparison = comparison;
  }

  update(scene: Scene): void {
    const sides = this.#comparison?.sides ?? [];
    this.#showFunctions(sides, scene);
    redraw(this.#verdict, this.#comparison ? verdictOf(this.#comparison) : "Choose two settings and press Compare, to run the program under each.");
    const slowest = Math.max(...sides.map(({ times }) => median(times)));
    for (const [index, box] of this.#sides.entries()) {
      const side = sides[index];
      redraw(box, side && this.#side(side, slowest, scene, box.clientWidth));
    }
  }

  /** It offers those that either side compiled. */
  #showFunctions(sides: Side[], { recording, selected }: Scene): void {
    const keys = new Set(sides.flatMap(({ trial }) => trial?.recording.compilations.map(({ lane }) => lane.guest.key) ?? []));
    const compiled = recording.functions.all.filter(({ key }) => keys.has(key));
    const labelOf = (guest: GuestFunction) => `${guest.name}, ${homeOf(guest, recording.mainFile)}`;
    const itemOf = (guest: GuestFunction) => ({
      label: labelOf(guest),
      isChosen: guest === selected.guest,
      choose: () => this.#choose({ kind: "function", guest }),
    });
    this.#function.element.hidden = compiled.length === 0;
    this.#function.show(selected.guest ? labelOf(selected.guest) : "", () => compiled.map(itemOf));
  }

  #side({ variant, settings, trial, times }: Side, slowest: number, scene: Scene, room: number): Child {
    if (!trial) return h("h3", {}, variant, h("span", {}, this.#comparison?.isLive ? "…" : "not run"));
    const { recording, outcome } = trial;
    const invalidations = [...recording.lanes.values()].reduce((sum, lane) => sum + lane.invalidations, 0);
    const isSelected = ({ lane }: Compilation) => lane.guest.key === scene.selected.guest?.key;
    const compilation = mostTelling(recording.compilations.filter(isSelected));
    const time = outcome.kind === "finished" ? formatTime(median(times)) : `${outcome.kind} after ${formatTime(outcome.time)}`;
    const range = times.length > 1 ? `; ${formatTime(Math.min(...times))} to ${formatTime(Math.max(...times))}` : "";
    return [
      h("h3", {}, variant, h("span", {}, time)),
      h("div", { class: "meter" }, h("div", { style: `width:${(median(times) / (slowest || 1)) * 100}%` })),
      h("p", { class: "caption" }, `${plural(recording.compilations.length, "compilation")}, ${plural(invalidations, "invalidation")}${range}`),
      outcome.kind === "failed" && h("pre", { class: "failure" }, outcome.message),
      h(
        "div",
        { class: "canvas" },
        compilation
          ? drawTree(compilation, plainCalls(compilation), { scene: { ...scene, settings }, choose: this.#choose, room })
          : hint(recording.compilations.length > 0 ? "This function was not compiled." : "Nothing was compiled, so there is no tree."),
      ),
    ];
  }
}

const NO_WINNER = {
  "same settings": "No winner: both sides have the same settings.",
  "too few": "No winner: there were too few runs to tell.",
  "within noise": "No winner: the difference is within the noise.",
};

function verdictOf({ sides, isLive }: Comparison): Child {
  const rounds = Math.min(...sides.map(({ times }) => times.length));
  if (isLive) return `Running each in turn, round ${rounds + 1}…`;
  if (sides.some(({ trial }) => trial?.outcome.kind !== "finished")) return "The two did not both finish, so their times cannot be compared.";
  const finding = findingOf(sides);
  const outputs = new Set(sides.map(({ trial }) => trial?.output));
  return [
    h("strong", {}, finding.kind === "winner" ? `${finding.side.variant} is ${formatRough(finding.ratio)}× as fast.` : NO_WINNER[finding.kind]),
    outputs.size === 1 ? " Both printed the same. " : " They printed different things. ",
    rounds > 1 ? `Each time is the median of ${rounds} runs, compiling included.` : "Each ran once, and the times include compiling.",
  ];
}
