// The program being worked on: its language, text and settings, the examples, and how it is kept and shared.

import type { Example, Language, Program } from "./languages/language.ts";
import type { Draft } from "./state/draft.ts";
import { decodeLink, encodeLink } from "./state/link.ts";
import { loadDraft, saveDraft } from "./state/storage.ts";
import { byId, phrase, redraw } from "./views/dom.ts";
import { Editor } from "./views/editor.ts";
import { notify } from "./views/notice.ts";
import { ProgramMenus } from "./views/program-menus.ts";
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

  readonly #languages: [Language, ...Language[]];
  readonly #listeners: Listeners;
  readonly #form = new SettingsForm(byId("settings"), byId("settings-count"), () => this.#keep());
  readonly #menus: ProgramMenus;
  #language: Language;
  #canSave = true;

  constructor(languages: [Language, ...Language[]], listeners: Listeners) {
    [this.#languages, this.#language, this.#listeners] = [languages, languages[0], listeners];
    this.editor = new Editor(byId("editor"), { onEdit: () => this.#keep(), onCursor: listeners.onCursor });
    this.#menus = new ProgramMenus(byId("examples"), languages, {
      // The user's own text stays, since it may have been pasted before its language was chosen.
      onLanguage: (language) => this.#choose(language, this.#example ? language.examples[0] : this.#draft),
      onExample: (example) => this.#choose(this.#language, example),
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
        const language = this.#languages.find(({ id }) => id === draft.language);
        if (language) return this.#replace(language, draft);
        notify(`That program is in “${draft.language}”, which this playground cannot run.`);
      } catch (error) {
        notify((error as Error).message);
      }
    }
    const [first] = this.#languages;
    this.#replace(first, first.examples[0]);
  }

  isSource(file: File): boolean {
    return this.#languageOf(file) !== undefined;
  }

  async loadSource(file: File): Promise<void> {
    this.editor.load(await file.text());
    this.#setLanguage(this.#languageOf(file) ?? this.#language);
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

  /** The example that the editor holds, if it holds one. */
  get #example(): Example | undefined {
    const { text } = this.editor;
    return this.#language.examples.find(({ source }) => source === text);
  }

  #languageOf({ name }: File): Language | undefined {
    return this.#languages.find(({ fileName }) => name.endsWith(fileName.slice(fileName.lastIndexOf("."))));
  }

  #setLanguage(language: Language): void {
    this.#language = language;
    this.editor.setHighlighting(language.highlighting);
  }

  #choose(language: Language, content: Example | Draft): void {
    this.#replace(language, content);
    this.#keep();
  }

  #replace(language: Language, { source, settings = {} }: Example | Draft): void {
    this.#setLanguage(language);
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
    const [example, { name, command }] = [this.#example, this.#language];
    const lesson = example?.lesson ?? `Your own ${name}. A function is compiled once it is hot, so call it a few thousand times. You can also drop a file from \`${command} --events=FILE\` on this page.`;
    this.#menus.show(this.#language, example);
    redraw(byId("lesson"), phrase(lesson.split("`").map((part, index) => (index % 2 === 1 ? { code: part } : part))));
    return example;
  }
}
