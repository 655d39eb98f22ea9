// The menus of languages and of programs, and the line that says whether the open one is saved.

import type { Language } from "../languages/language.ts";
import { byId, h, redraw } from "./dom.ts";

export interface MenuGroup {
  label: string;
  items: { key: string; label: string }[];
}

/** What to show of the open program. */
export interface Heading {
  /** Its item in the menu, if it has one. */
  key?: string;
  name: string;
  status: string;
  isWarning?: boolean;
  canRename?: boolean;
  canDelete?: boolean;
}

interface Listeners {
  onLanguage(language: Language): void;
  onChoose(key: string): void;
  onNew(): void;
  onRename(): void;
  onDelete(): void;
}

export class ProgramMenus {
  readonly #languages = byId<HTMLSelectElement>("languages");
  readonly #programs = byId<HTMLSelectElement>("programs");
  readonly #status = byId("save-status");
  readonly #rename = byId<HTMLButtonElement>("rename");
  readonly #delete = byId<HTMLButtonElement>("delete");
  #shownOptions = "";

  constructor(languages: Language[], listeners: Listeners) {
    redraw(this.#languages, languages.map(({ id, name }) => h("option", { value: id }, name)));
    this.#languages.addEventListener("change", () => {
      const language = languages[this.#languages.selectedIndex];
      if (language) listeners.onLanguage(language);
    });
    this.#programs.addEventListener("change", () => listeners.onChoose(this.#programs.value));
    byId("new").addEventListener("click", listeners.onNew);
    this.#rename.addEventListener("click", listeners.onRename);
    this.#delete.addEventListener("click", listeners.onDelete);
  }

  show(language: Language, groups: MenuGroup[], heading: Heading): void {
    this.#showOptions(groups, heading.key === undefined ? heading.name : undefined);
    this.#languages.value = language.id;
    this.#programs.value = heading.key ?? "";
    this.#status.textContent = heading.status;
    this.#status.classList.toggle("warning", heading.isWarning ?? false);
    this.#rename.disabled = !heading.canRename;
    this.#delete.disabled = !heading.canDelete;
  }

  /** Leaves the menu alone if it is unchanged, since it may be open. */
  #showOptions(groups: MenuGroup[], unlisted: string | undefined): void {
    const options = JSON.stringify([groups, unlisted]);
    if (options === this.#shownOptions) return;
    this.#shownOptions = options;
    const placeholder = unlisted !== undefined && h("option", { value: "", hidden: true }, unlisted);
    redraw(this.#programs, placeholder, groups.filter(({ items }) => items.length > 0).map(drawGroup));
  }
}

function drawGroup(group: MenuGroup): HTMLElement {
  return h("optgroup", { label: group.label }, group.items.map(({ key, label }) => h("option", { value: key }, label)));
}
