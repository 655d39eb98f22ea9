// The tabs beneath the timeline, and the choice of compilation that several of them share.

import { formatTime, nameOf } from "../model/wording.ts";
import { arrowKeys, h, scrollWithin, setOptions } from "./dom.ts";
import type { Actions, Scene, View } from "./scene.ts";

/** The list offers this many compilations on each side of the chosen one. */
const NEIGHBOURS = 150;

export interface Tab {
  id: string;
  label: string;
  view: View;
  showsCompilation?: boolean;
}

export class Inspector {
  readonly #actions: Actions;
  readonly #tabs: (Tab & { button: HTMLElement })[];
  readonly #panel = h("div", { class: "tab-panel", id: "tab-panel", role: "tabpanel", tabindex: 0 });
  readonly #select = h("select", { "aria-label": "Compilation", change: () => this.#step(0) });
  readonly #picker = h(
    "div",
    { class: "picker" },
    this.#select,
    h(
      "span",
      { class: "steppers" },
      h("button", { class: "quiet", "aria-label": "Previous compilation", click: () => this.#step(-1) }, "‹"),
      h("button", { class: "quiet", "aria-label": "Next compilation", click: () => this.#step(1) }, "›"),
    ),
  );
  #current: Tab | undefined;
  #scene: Scene | undefined;
  #line: number | undefined;

  constructor(element: HTMLElement, actions: Actions, tabs: Tab[]) {
    this.#actions = actions;
    this.#tabs = tabs.map((tab) => {
      const attributes = { role: "tab", id: `tab-${tab.id}`, "aria-controls": "tab-panel", click: () => this.open(tab.id) };
      return { ...tab, button: h("button", attributes, tab.label) };
    });
    const list = h("div", { role: "tablist", "aria-label": "Views" }, this.#tabs.map(({ button }) => button));
    element.append(h("header", {}, arrowKeys(list, (button) => button.click()), this.#picker), this.#panel);
    this.open(tabs[0]?.id ?? "");
    let width = 0;
    new ResizeObserver(() => {
      if (width !== (width = element.clientWidth)) requestAnimationFrame(() => this.#scene && this.update(this.#scene));
    }).observe(element);
  }

  open(id: string): void {
    for (const tab of this.#tabs) {
      tab.button.ariaSelected = String(tab.id === id);
      tab.button.tabIndex = tab.id === id ? 0 : -1;
      if (tab.id !== id || tab === this.#current) continue;
      this.#current = tab;
      this.#panel.setAttribute("aria-labelledby", tab.button.id);
      this.#panel.replaceChildren(tab.view.element);
    }
    if (this.#scene) this.update(this.#scene);
  }

  /** Goes back to the first tab, if this one is open. */
  leave(id: string): void {
    if (this.#current?.id === id) this.open(this.#tabs[0]?.id ?? "");
  }

  update(scene: Scene): void {
    const { compilation, recording } = (this.#scene = scene);
    this.#picker.hidden = !compilation || !this.#current?.showsCompilation;
    if (compilation) {
      const index = recording.compilations.indexOf(compilation);
      const first = Math.max(0, index - NEIGHBOURS);
      const options = recording.compilations.slice(first, index + NEIGHBOURS).map(({ lane, number, time }, offset): [string, string] => [
        String(first + offset),
        `${nameOf(lane.target).slice(0, 80)} #${number}, at ${formatTime(time)}`,
      ]);
      setOptions(this.#select, options, String(index));
    }
    this.#current?.view.update(scene);
    this.markLine(this.#line, false);
  }

  /** Picks out whatever comes from this line of the editor. */
  markLine(line: number | undefined, scrolls: boolean): void {
    this.#line = line;
    for (const element of this.#panel.querySelectorAll<HTMLElement>("[data-line]")) {
      element.classList.toggle("current", element.dataset.line === String(line));
    }
    if (scrolls) scrollWithin(this.#panel, this.#panel.querySelector(".current"));
  }

  #step(by: number): void {
    const compilation = this.#scene?.recording.compilations[Number(this.#select.value) + by];
    if (compilation) this.#actions.selectCompilation(compilation);
  }
}
