// The program being worked on: its text and settings, the examples, and how it is kept and shared.

import type { Example, Language, Program } from "./languages/language.ts";
import type { Draft } from "./state/draft.ts";
import { decodeLink, encodeLink } from "./state/link.ts";
import { loadDraft, saveDraft } from "./state/storage.ts";
import { byId, h, phrase, redraw } from "./views/dom.ts";
import { Editor } from "./views/editor.ts";
import { notify } from "./views/notice.ts";
import { SettingsForm } from "./views/settings.ts";

interface Listeners {
  /** Another program has taken the editor's place. */
  onReplace(example: Example | undefined): void;
  onCursor(): void;
}

export class Workbench {
  readonly editor: Editor;
  /** The name of the dropped file that the editor holds, if it holds one. */
  droppedName: string | undefined;

  readonly #language: Language;
  readonly #listeners: Listeners;
  readonly #form = new SettingsForm(byId("settings"), byId("settings-count"), () => this.#keep());
  readonly #examples = byId<HTMLSelectElement>("examples");
  #canSave = true;

  constructor(language: Language, listeners: Listeners) {
    [this.#language, this.#listeners] = [language, listeners];
    this.editor = new Editor(byId("editor"), language.highlighting, { onEdit: () => this.#keep(), onCursor: listeners.onCursor });
    const options = language.examples.map(({ id, title }) => h("option", { value: id }, title));
    redraw(this.#examples, options, h("option", { value: "", hidden: true }, "Your program"));
    this.#examples.addEventListener("change", () => {
      const example = language.examples.find(({ id }) => id === this.#examples.value);
      if (!example) return;
      this.#replace(this.#draftOf(example));
      this.#keep();
    });
  }

  get program(): Program {
    return { ...this.#draft, fileName: this.#language.fileName };
  }

  /** Loads the link in the address, or else the saved draft, or else the first example. Runs nothing. */
  async restore(): Promise<void> {
    const sources = [() => (location.hash.length > 1 ? decodeLink(location.hash) : undefined), loadDraft];
    for (const source of sources) {
      try {
        const draft = await source();
        if (!draft) continue;
        if (draft.language === this.#language.id) return this.#replace(draft);
        notify(`That program is in “${draft.language}”, which this playground cannot run.`);
      } catch (error) {
        notify((error as Error).message);
      }
    }
    this.#replace(this.#draftOf(this.#language.examples[0]));
  }

  isSource({ name }: File): boolean {
    const { fileName } = this.#language;
    return name.endsWith(fileName.slice(fileName.lastIndexOf(".")));
  }

  async loadSource(file: File): Promise<void> {
    this.editor.load(await file.text());
    this.droppedName = file.name;
    this.#keep();
  }

  async share(): Promise<void> {
    history.replaceState(null, "", await encodeLink(this.#draft));
    try {
      await navigator.clipboard.writeText(location.href);
      notify("Link copied. It carries the source and the settings.", "news");
    } catch {
      notify("The link is in the address bar. It carries the source and the settings.", "news");
    }
  }

  get #draft(): Draft {
    return { language: this.#language.id, source: this.editor.text, settings: this.#form.settings };
  }

  #draftOf({ source, settings = {} }: Example): Draft {
    return { language: this.#language.id, source, settings };
  }

  #replace({ source, settings }: Draft): void {
    this.editor.load(source);
    this.#form.settings = settings;
    this.droppedName = undefined;
    this.#listeners.onReplace(this.#showLesson());
  }

  /** A link that was only opened does not overwrite the saved draft. One that was edited is out of date. */
  #keep(): void {
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    const couldSave = this.#canSave;
    this.#canSave = saveDraft(this.#draft);
    if (couldSave && !this.#canSave) notify("The browser refuses to save your program, so it will not survive a reload.");
    this.#showLesson();
  }

  #showLesson(): Example | undefined {
    const { text } = this.editor;
    const example = this.#language.examples.find(({ source }) => source === text);
    const lesson = example?.lesson ?? `Your own ${this.#language.name}. A function is compiled once it is hot, so call it a few thousand times. You can also drop a file from \`trufa --events=FILE\` on this page.`;
    this.#examples.value = example?.id ?? "";
    redraw(byId("lesson"), phrase(lesson.split("`").map((part, index) => (index % 2 === 1 ? { code: part } : part))));
    return example;
  }
}
