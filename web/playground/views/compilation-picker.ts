// The choice of compilation that the tree and the listings share.

import type { Compilation } from "../model/types.ts";
import { formatTime, homeOf, nameOf } from "../model/wording.ts";
import { h } from "./dom.ts";
import { Picker } from "./picker.ts";
import type { Choose, Scene, View } from "./scene.ts";

const labelOf = ({ lane, number, time }: Compilation) => `${nameOf(lane.target)} #${number}, at ${formatTime(time)}`;

export class CompilationPicker implements View {
  readonly #choose: Choose;
  readonly #picker = new Picker("Compilation");
  readonly element = h(
    "div",
    { class: "compilations" },
    this.#picker.element,
    h(
      "span",
      { class: "steppers" },
      h("button", { class: "quiet", "aria-label": "Previous compilation", click: () => this.#step(-1) }, "‹"),
      h("button", { class: "quiet", "aria-label": "Next compilation", click: () => this.#step(1) }, "›"),
    ),
  );
  #scene: Scene | undefined;

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene): void {
    const { recording, selected } = (this.#scene = scene);
    const itemOf = (compilation: Compilation) => ({
      label: labelOf(compilation),
      detail: homeOf(compilation.lane.target, recording.mainFile),
      isChosen: compilation === selected.compilation,
      choose: () => this.#choose({ kind: "compilation", compilation }),
    });
    const label = selected.compilation ? labelOf(selected.compilation) : "Choose a compilation";
    this.#picker.show(label, () => recording.compilations.map(itemOf));
  }

  #step(by: number): void {
    if (!this.#scene) return;
    const { recording, selected } = this.#scene;
    const index = selected.compilation ? recording.compilations.indexOf(selected.compilation) + by : 0;
    const compilation = recording.compilations[index];
    if (compilation) this.#choose({ kind: "compilation", compilation });
  }
}
