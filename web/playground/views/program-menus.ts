// The menus of languages and of a language's examples.

import type { Example, Language } from "../languages/language.ts";
import { h, redraw } from "./dom.ts";

interface Listeners {
  onLanguage(language: Language): void;
  onExample(example: Example): void;
}

export class ProgramMenus {
  readonly #languages: HTMLSelectElement;
  readonly #examples: HTMLSelectElement;
  #shown: Language | undefined;

  /** Puts the menu of languages before `examples`. */
  constructor(examples: HTMLSelectElement, languages: Language[], listeners: Listeners) {
    const options = languages.map(({ id, name }) => h("option", { value: id }, name));
    this.#languages = h("select", { id: "languages", "aria-label": "Language" }, options);
    this.#examples = examples;
    examples.before(this.#languages);
    this.#languages.addEventListener("change", () => {
      const language = languages[this.#languages.selectedIndex];
      if (language) listeners.onLanguage(language);
    });
    examples.addEventListener("change", () => {
      const example = this.#shown?.examples[examples.selectedIndex];
      if (example) listeners.onExample(example);
    });
  }

  show(language: Language, example: Example | undefined): void {
    if (language !== this.#shown) {
      const options = language.examples.map(({ id, title }) => h("option", { value: id }, title));
      redraw(this.#examples, options, h("option", { value: "", hidden: true }, "Your program"));
    }
    this.#shown = language;
    this.#languages.value = language.id;
    this.#examples.value = example?.id ?? "";
  }
}
