// A menu that can be searched, for lists of any length. A native one cannot be, and is slow when it is long.

import { formatCount } from "../model/wording.ts";
import { arrowKeys, h, redraw, scrollWithin } from "./dom.ts";

const MAX_SHOWN = 200;
const [WIDTH, MARGIN] = [420, 8];

export interface Item {
  label: string;
  /** Shown beside the label, and searched too. */
  detail?: string;
  isChosen: boolean;
  choose(): void;
}

export class Picker {
  readonly element: HTMLElement;
  readonly #button: HTMLButtonElement;
  readonly #search = h("input", { type: "search", "aria-label": "Search", placeholder: "Search", autofocus: true, input: () => this.#list() });
  readonly #options = arrowKeys(h("div", { class: "options", role: "listbox" }));
  readonly #count = h("p", { class: "caption", role: "status" });
  readonly #popup = h("div", { class: "popup", popover: "auto" }, this.#search, this.#options, this.#count);
  #makeItems: () => Item[] = () => [];
  /** As they were when the menu opened, so that it holds still during a run. */
  #items: Item[] = [];

  constructor(name: string) {
    this.#button = h("button", { role: "combobox", "aria-label": name, "aria-haspopup": "listbox", "aria-expanded": false });
    this.#button.popoverTargetElement = this.#popup;
    this.#options.ariaLabel = name;
    this.element = h("div", { class: "picker" }, this.#button, this.#popup);
    this.#popup.addEventListener("beforetoggle", ({ newState }) => this.#toggle(newState === "open"));
    this.#popup.addEventListener("toggle", () => scrollWithin(this.#options, this.#options.querySelector("[aria-selected=true]")));
    this.#search.addEventListener("keydown", (event) => this.#press(event));
  }

  /** The items are made only when the menu opens. */
  show(label: string, makeItems: () => Item[]): void {
    this.#button.textContent = label;
    this.#button.title = label;
    this.#makeItems = makeItems;
  }

  #toggle(isOpen: boolean): void {
    this.#button.ariaExpanded = String(isOpen);
    if (!isOpen) return redraw(this.#options);
    this.#items = this.#makeItems();
    this.#search.value = "";
    this.#list();
    this.#place();
  }

  /** Below the button, or above it if there is more room there. */
  #place(): void {
    const { left, top, bottom } = this.#button.getBoundingClientRect();
    const width = Math.min(WIDTH, innerWidth - 2 * MARGIN);
    const isAbove = top > 2 * (innerHeight - bottom);
    Object.assign(this.#popup.style, {
      width: `${width}px`,
      left: `${Math.max(MARGIN, Math.min(left, innerWidth - width - MARGIN))}px`,
      top: isAbove ? "auto" : `${bottom + 4}px`,
      bottom: isAbove ? `${innerHeight - top + 4}px` : "auto",
      maxHeight: `${(isAbove ? top : innerHeight - bottom) - 2 * MARGIN}px`,
    });
  }

  #list(): void {
    const words = this.#search.value.toLowerCase().split(/\s+/);
    const found = this.#items.filter(({ label, detail = "" }) => words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)));
    const shown = found.filter((item, index) => index < MAX_SHOWN || item.isChosen);
    redraw(this.#options, shown.map((item, index) => this.#option(item, index === 0)));
    this.#count.hidden = found.length > 0 && shown.length === found.length;
    this.#count.textContent = found.length === 0 ? "Nothing matches." : `${shown.length} of ${formatCount(found.length)}. Search to find the others.`;
  }

  #option({ label, detail, isChosen, choose }: Item, isTabStop: boolean): HTMLElement {
    const click = () => {
      this.#popup.hidePopover();
      choose();
    };
    const attributes = { role: "option", "aria-selected": isChosen, tabindex: isTabStop ? 0 : -1, click };
    return h("button", attributes, h("span", {}, label), detail && h("small", {}, detail));
  }

  #press(event: KeyboardEvent): void {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const first = this.#options.querySelector("button");
    if (event.key === "Enter") first?.click();
    else first?.focus();
  }
}
