// The program being worked on: its language, text and settings, and how it is opened, kept and shared.

import { blankTemplate, examplesOf, exampleTemplate, headingOf, linkTemplate, menuGroups, REFUSALS, settingsNews, type Template } from "./catalog.ts";
import type { Example, Language, Program } from "./languages/language.ts";
import type { Source } from "./model/sources.ts";
import { type Draft, isSameDraft } from "./state/draft.ts";
import { Library } from "./state/library.ts";
import { decodeLink, encodeLink } from "./state/link.ts";
import { type OwnProgram, ProgramStorage, UNREADABLE } from "./state/storage.ts";
import { catchUpAfterReload, forgetOpen, recallOpen, rememberOpen, showLink } from "./state/tab.ts";
import { askName, confirmDeletion } from "./views/dialog.ts";
import { byId, phrase, redraw } from "./views/dom.ts";
import { Editor, type Snapshot } from "./views/editor.ts";
import { InputBox } from "./views/input.ts";
import { notify } from "./views/notice.ts";
import { ProgramMenus } from "./views/program-menus.ts";
import { SettingsForm } from "./views/settings.ts";

/** Another program has taken the editor's place. */
type OnReplace = (example: Example | undefined) => void;

export class Workbench {
  readonly editor: Editor;

  readonly #languages: [Language, ...Language[]];
  readonly #onReplace: OnReplace;
  readonly #input = new InputBox();
  readonly #form = new SettingsForm(byId("settings"), byId("settings-count"), () => this.#keep());
  readonly #menus: ProgramMenus;
  readonly #library: Library;
  /** The editor as each of the user's programs left it, by key, so that each has its own undo. */
  readonly #snapshots = new Map<string, Snapshot>();
  #language: Language;
  /** What is open while none of the user's programs is. */
  #template: Template;

  constructor(languages: [Language, ...Language[]], onReplace: OnReplace) {
    this.#languages = languages;
    this.#onReplace = onReplace;
    this.#language = languages[0];
    this.#template = blankTemplate(languages[0]);
    this.#library = new Library(new ProgramStorage(languages.map(({ id }) => id)), {
      onCopy: (original, copy) => notify(`“${original.name}” was changed in another tab, so this tab's version is now “${copy.name}”.`, "news"),
      onRefusal: (refusal) => notify(REFUSALS[refusal]),
    });
    this.editor = new Editor(byId("editor"), { onEdit: () => this.#keep() });
    this.#menus = new ProgramMenus(languages, {
      onLanguage: (language) => this.#changeLanguage(language),
      onChoose: (key) => this.#switchTo(this.#find(key) ?? this.#fallback()),
      onNew: () => this.#startBlank(),
      onRename: () => void this.#rename(),
      onDelete: () => void this.#delete(),
    });
    catchUpAfterReload();
    addEventListener("storage", (event) => this.#receive(event));
    addEventListener("pageshow", () => this.#show());
    addEventListener("beforeunload", (event) => this.#warnIfUnsaved(event));
  }

  get language(): Language {
    return this.#language;
  }

  /** The example whose text the editor holds, if there is one. */
  get example(): Example | undefined {
    const { text } = this.editor;
    return this.#language.examples.find(({ source }) => source === text);
  }

  /** The program to run. While a setting is invalid there is none, and the form shows which. */
  takeProgram(): Program | undefined {
    if (!this.#form.check()) return undefined;
    this.editor.setBaseline();
    return { ...this.#draft, fileName: this.#language.fileName, input: this.#input.text };
  }

  /** Opens what this tab had open, or else the link in the address, or else the fallback. Runs nothing. */
  async restore(): Promise<void> {
    const fault = this.#library.list().find((program) => program.fault)?.fault;
    if (fault) notify(`The saved program cannot be restored: ${fault}. The menu keeps what was stored, as “${UNREADABLE}”.`);
    const recalled = this.#find(recallOpen());
    if (recalled || !location.hash) return this.#choose(recalled ?? this.#fallback());
    forgetOpen();
    try {
      this.#replace(linkTemplate(await decodeLink(location.hash)));
    } catch (error) {
      notify((error as Error).message);
      this.#replace(this.#fallback());
    }
  }

  /** A file is source if it has a language. Where several share its extension, the chosen one comes first. */
  languageOf(path: string): Language | undefined {
    return [this.#language, ...this.#languages].find(({ fileName }) => path.endsWith(fileName.slice(fileName.lastIndexOf("."))));
  }

  /** The file becomes one of the user's programs, unless it is one already. It takes the settings in force. */
  loadSource({ path, text }: Source): void {
    const draft = { ...this.#draft, language: (this.languageOf(path) ?? this.#language).id, source: text };
    const known = this.#library.list().find((program) => program.name.startsWith(path) && isSameDraft(program.draft, draft));
    this.#load(known ?? { ...blankTemplate(this.#language), draft });
    if (!known) this.#library.add(path, draft);
    this.#remember();
    this.#show();
  }

  async share(): Promise<void> {
    showLink(await encodeLink(this.#draft));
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

  #find(key: string | undefined): OwnProgram | Template | undefined {
    if (key === undefined) return undefined;
    return this.#languages.flatMap(examplesOf).find((example) => example.key === key) ?? this.#library.find(key);
  }

  /** The program that was saved last, or else the first example. */
  #fallback(): OwnProgram | Template {
    const [first] = this.#languages;
    return this.#library.latest() ?? exampleTemplate(first, first.examples[0]);
  }

  #setLanguage(language: Language): void {
    this.#language = language;
    this.editor.setHighlighting(language.highlighting);
  }

  /** The user's own text stays, since it may have been pasted before its language was chosen. */
  #changeLanguage(language: Language): void {
    if (this.example) return this.#switchTo(exampleTemplate(language, language.examples[0]));
    this.#setLanguage(language);
    this.#keep();
    this.#onReplace(undefined);
  }

  #startBlank(): void {
    this.#switchTo(blankTemplate(this.#language));
    this.editor.focus();
  }

  async #rename(): Promise<void> {
    const asked = this.#library.current;
    const name = asked && (await askName(asked.name));
    const program = this.#library.current;
    if (!name || program?.key !== asked.key) return;
    this.#library.rename(program, name);
    this.#remember();
    this.#show();
  }

  async #delete(): Promise<void> {
    const program = this.#library.current;
    if (!program || !(await confirmDeletion(program.name))) return;
    if (this.#library.remove(program)) this.#choose(this.#fallback());
    else notify(`“${program.name}” was not deleted, since another tab has just changed it.`);
  }

  /** As the user's choice. An example brings its own settings, which is easy to miss. */
  #switchTo(chosen: OwnProgram | Template): void {
    const news = "revision" in chosen ? undefined : settingsNews(chosen, this.#form.settings);
    this.#choose(chosen);
    if (news) notify(news, "news");
  }

  #choose(chosen: OwnProgram | Template): void {
    this.#replace(chosen);
    this.#remember();
  }

  #replace(chosen: OwnProgram | Template): void {
    this.#load(chosen);
    this.#show();
    this.#onReplace(this.example);
  }

  /** Puts a program in the editor. It saves nothing: only an edit does. */
  #load(chosen: OwnProgram | Template): void {
    const { draft } = chosen;
    const language = this.#languages.find(({ id }) => id === draft.language);
    if (!language) throw new Error(`That program is in “${draft.language}”, which this playground cannot run.`);
    const leaving = this.#library.current;
    if (leaving) this.#snapshots.set(leaving.key, this.editor.snapshot);
    const isOwn = "revision" in chosen;
    this.#library.open(isOwn ? chosen : undefined);
    if (!isOwn) this.#template = chosen;
    this.editor.load(draft.source, isOwn ? this.#snapshots.get(chosen.key) : undefined);
    this.#setLanguage(language);
    this.#form.settings = draft.settings;
  }

  /** Saves at once, so that nothing is left to do when the page closes. */
  #keep(): void {
    const { current } = this.#library;
    if (current) this.#library.edit(current, this.#draft);
    else this.#library.add(this.#template.editedName, this.#draft);
    this.#remember();
    this.#show();
  }

  #receive(event: StorageEvent): void {
    const key = this.#library.current?.key;
    this.#library.receive(event);
    if (this.#library.current?.key !== key) this.#remember();
    this.#show();
  }

  #warnIfUnsaved(event: BeforeUnloadEvent): void {
    this.#library.flush();
    if (this.#library.hasUnsaved) event.preventDefault();
  }

  #remember(): void {
    rememberOpen((this.#library.current ?? this.#template).key ?? "");
  }

  #show(): void {
    const { current } = this.#library;
    const heading = current ? headingOf(current, this.#library.stateOf(current)) : this.#template;
    this.#menus.show(this.#language, menuGroups(this.#library, this.#languages), heading);
    const { name, command, inputPattern } = this.#language;
    this.#input.follow(this.editor.text, inputPattern);
    const lesson = this.example?.lesson ?? `Your own ${name}. A function is compiled once it is hot, so call it a few thousand times. You can also drop a file from \`${command} --events=FILE\` on this page.`;
    redraw(byId("lesson"), phrase(lesson.split("`").map((part, index) => (index % 2 === 1 ? { code: part } : part))));
  }
}
