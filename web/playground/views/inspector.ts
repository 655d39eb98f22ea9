// The tabs beneath the timeline. Whichever is open has the selected line picked out, and is scrolled to the selection.

import { CompilationPicker } from "./compilation-picker.ts";
import { arrowKeys, h, isInSight, scrollWithin } from "./dom.ts";
import { type Choose, placeKey, type Scene, type View } from "./scene.ts";

export interface Tab {
  id: string;
  label: string;
  view: View;
  showsCompilation?: boolean;
}

export class Inspector {
  readonly #tabs: (Tab & { button: HTMLElement })[];
  readonly #panel = h("div", { class: "tab-panel", id: "tab-panel", role: "tabpanel", tabindex: 0 });
  readonly #picker: CompilationPicker;
  #current: Tab | undefined;
  #scene: Scene | undefined;

  constructor(element: HTMLElement, choose: Choose, tabs: Tab[]) {
    this.#picker = new CompilationPicker(choose);
    this.#tabs = tabs.map((tab) => {
      const attributes = { role: "tab", id: `tab-${tab.id}`, "aria-controls": "tab-panel", click: () => this.open(tab.id) };
      return { ...tab, button: h("button", attributes, tab.label) };
    });
    const list = h("div", { role: "tablist", "aria-label": "Views" }, this.#tabs.map(({ button }) => button));
    element.append(h("header", {}, arrowKeys(list, (button) => button.click()), this.#picker.element), this.#panel);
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
      this.#panel.scrollTo(0, 0);
    }
    if (!this.#scene) return;
    this.update(this.#scene);
    this.#scrollToSelection();
  }

  /** Goes back to the first tab, if this one is open. */
  leave(id: string): void {
    if (this.#current?.id === id) this.open(this.#tabs[0]?.id ?? "");
  }

  update(scene: Scene): void {
    const isNewChoice = scene.revision !== this.#scene?.revision;
    this.#scene = scene;
    this.#picker.element.hidden = scene.recording.compilations.length === 0 || !this.#current?.showsCompilation;
    this.#picker.update(scene);
    this.#current?.view.update(scene);
    const place = scene.selected.position && placeKey(scene.selected.position);
    for (const element of this.#panel.querySelectorAll<HTMLElement>("[data-place]")) {
      element.classList.toggle("current", element.dataset.place === place);
    }
    if (isNewChoice) this.#scrollToSelection();
  }

  /** To the selected line, or else to the selected function. What the user has just clicked holds still. */
  #scrollToSelection(): void {
    const ofLine = [...this.#panel.querySelectorAll(".current")];
    const candidates = ofLine.length > 0 ? ofLine : [...this.#panel.querySelectorAll("[data-selected]")];
    if (!candidates.some((element) => isInSight(this.#panel, element))) scrollWithin(this.#panel, candidates[0] ?? null);
  }
}
