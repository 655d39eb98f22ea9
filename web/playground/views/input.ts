// The box that a program's standard input is typed in.

import { byId } from "./dom.ts";

export class InputBox {
  readonly #box = byId<HTMLTextAreaElement>("input");
  readonly #toggle = byId("input-toggle");
  #isNeeded = false;

  constructor() {
    this.#toggle.addEventListener("click", () => this.#open(this.#toggle.ariaExpanded !== "true"));
  }

  get text(): string {
    return this.#box.value;
  }

  /** Opens when the program begins to read. `pattern` tells that it does, and a language without one cannot. */
  follow(source: string, pattern: RegExp | undefined): void {
    const isNeeded = pattern?.test(source) ?? false;
    if (isNeeded !== this.#isNeeded || !pattern) this.#open(isNeeded);
    this.#isNeeded = isNeeded;
    this.#toggle.hidden = !pattern;
  }

  #open(isOpen: boolean): void {
    this.#box.hidden = !isOpen;
    this.#toggle.ariaExpanded = String(isOpen);
  }
}
