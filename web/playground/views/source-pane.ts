// Shows one of the run's files with its notes and shares: in the program's editor if that holds the text, and else in
// a second editor, which is for reading only.

import type { Extension } from "@codemirror/state";
import type { Position } from "../../lib/events.ts";
import type { LineNote } from "../model/line-notes.ts";
import type { Source } from "../model/sources.ts";
import { byId } from "./dom.ts";
import { Editor } from "./editor.ts";
import { notify } from "./notice.ts";
import { type Item, Picker } from "./picker.ts";
import type { Choose, Scene } from "./scene.ts";

export interface SourcePaneOptions {
  editor: Editor;
  choose: Choose;
  highlightingOf(path: string): Extension | undefined;
}

export class SourcePane {
  readonly #options: SourcePaneOptions;
  readonly #reader = new Editor(byId("reader"), { isReadOnly: true });
  readonly #picker = new Picker("Source file");
  #scene: Scene | undefined;
  #error: LineNote[] = [];
  /** The file that the reader shows, while it takes the editor's place. */
  #readFile: string | undefined;

  constructor(options: SourcePaneOptions) {
    this.#options = options;
    byId("sources").prepend(this.#picker.element);
    for (const editor of [options.editor, this.#reader]) editor.onCursor = (line) => this.#chooseLine(line);
  }

  /** `error` is on the program. */
  update(scene: Scene, error: LineNote[]): void {
    if (scene.recording !== this.#scene?.recording) this.#readFile = undefined;
    this.#scene = scene;
    this.#error = error;
    this.#draw();
  }

  showProgram(): void {
    this.#readFile = undefined;
    this.#draw();
  }

  /** Says whether the page has that file's text. */
  reveal({ file, line }: Position): boolean {
    if (!this.#scene?.sources.of(file)) return false;
    this.#readFile = file === this.#editedFile ? undefined : file;
    this.#draw();
    (this.#readFile === undefined ? this.#options.editor : this.#reader).reveal(line);
    return true;
  }

  /** The run's name for the program's text, if it is one of its files. */
  get #editedFile(): string | undefined {
    return this.#scene?.sources.fileWith(this.#options.editor.baseline);
  }

  #chooseLine(line: number): void {
    const file = this.#readFile ?? this.#editedFile;
    if (file !== undefined) this.#options.choose({ kind: "line", position: { file, line } });
  }

  #draw(): void {
    if (!this.#scene) return;
    const { sources, origin, recording } = this.#scene;
    const source = this.#readFile === undefined ? undefined : sources.of(this.#readFile);
    if (!source) this.#readFile = undefined;
    else if (source.text !== this.#reader.baseline) this.#load(source);
    byId("program").classList.toggle("reading", source !== undefined);
    const editedFile = this.#editedFile;
    const hasOthers = recording.functions.files.some((file) => file !== editedFile && sources.of(file));
    byId("sources").hidden = origin !== "file" && !hasOthers;
    this.#picker.show(this.#readFile ?? editedFile ?? "Your program", () => this.#items());
    this.#annotate(this.#options.editor, editedFile);
    this.#annotate(this.#reader, this.#readFile);
  }

  #load({ path, text }: Source): void {
    this.#reader.load(text);
    this.#reader.setHighlighting(this.#options.highlightingOf(path) ?? []);
  }

  #annotate(editor: Editor, file: string | undefined): void {
    if (!this.#scene || file === undefined) return editor.annotate([], []);
    const { notes, profile } = this.#scene.recording;
    editor.annotate([...this.#error, ...notes.list(file)], profile.linesOf(file));
  }

  #items(): Item[] {
    if (!this.#scene) return [];
    const { sources, recording } = this.#scene;
    const editedFile = this.#editedFile;
    const files = recording.functions.files.toSorted().map((file) => ({
      label: file,
      detail: sources.of(file) ? undefined : "not open",
      isChosen: file === (this.#readFile ?? editedFile),
      choose: () => this.reveal({ file, line: 1 }) || notify(`Drop ${file} on the page, or its folder, to see it here.`, "news"),
    }));
    const program = { label: "Your program", isChosen: this.#readFile === undefined, choose: () => this.showProgram() };
    return editedFile === undefined ? [program, ...files] : files;
  }
}
