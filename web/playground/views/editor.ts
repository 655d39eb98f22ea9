// The editor. Lines are named as they were numbered when the program ran, whatever has been typed since.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type ChangeDesc, Compartment, EditorState, type Extension } from "@codemirror/state";
import { drawSelection, EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LineNote } from "../model/line-notes.ts";
import { lineNotes, setNotes } from "./editor-notes.ts";

const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.keyword, class: "token-keyword" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.standard(tags.variableName), class: "token-builtin" },
]);

interface Listeners {
  onEdit(): void;
  onCursor(): void;
}

/** A text with its cursor and its undo history. */
export type Snapshot = EditorState;

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;
  readonly #highlighting = new Compartment();
  #baseline = EditorState.create().doc;
  /** From the baseline to the text as it is now. */
  #changes: ChangeDesc | undefined;
  #shownNotes = "";

  constructor(parent: HTMLElement, listeners: Listeners) {
    this.#extensions = [
      lineNotes,
      lineNumbers(),
      history(),
      drawSelection(),
      indentOnInput(),
      bracketMatching(),
      highlightActiveLine(),
      highlightActiveLineGutter(),
      this.#highlighting.of([]),
      syntaxHighlighting(HIGHLIGHTS),
      // The page takes Mod-Enter. Tab is left alone, so that it moves the focus on.
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Source" }),
      EditorView.updateListener.of(({ docChanged, selectionSet, changes }) => {
        if (docChanged) this.#changes = this.#changes?.composeDesc(changes) ?? changes;
        if (docChanged) listeners.onEdit();
        if (selectionSet && this.#view.hasFocus) listeners.onCursor();
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  setHighlighting(highlighting: Extension): void {
    this.#view.dispatch({ effects: this.#highlighting.reconfigure(highlighting) });
  }

  get snapshot(): Snapshot {
    return this.#view.state;
  }

  /** Undo never reaches the former text. It goes on from `earlier`, if that is a snapshot of this text. */
  load(text: string, earlier?: Snapshot): void {
    const fresh = EditorState.create({ doc: text, extensions: this.#extensions });
    this.#view.setState(earlier?.doc.eq(fresh.doc) ? earlier : fresh);
    this.#view.dispatch({ scrollIntoView: true });
    this.setBaseline();
  }

  focus(): void {
    this.#view.focus();
  }

  /** Takes the present text for the one that events refer to. */
  setBaseline(): void {
    [this.#baseline, this.#changes, this.#shownNotes] = [this.#view.state.doc, undefined, ""];
    this.showNotes([]);
  }

  textOf(line: number): string | undefined {
    return line >= 1 && line <= this.#baseline.lines ? this.#baseline.line(line).text : undefined;
  }

  get cursorLine(): number {
    const { head } = this.#view.state.selection.main;
    return this.#baseline.lineAt(this.#changes?.invertedDesc.mapPos(head) ?? head).number;
  }

  showNotes(notes: LineNote[]): void {
    const key = JSON.stringify(notes);
    if (key === this.#shownNotes) return;
    this.#shownNotes = key;
    this.#view.dispatch({ effects: setNotes.of(notes.map((note) => ({ ...note, at: this.#startOf(note.line) }))) });
  }

  /** Moves the cursor, and leaves the focus where it is. */
  reveal(line: number): void {
    const anchor = this.#startOf(line);
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 60 }) });
  }

  #startOf(line: number): number {
    const { from } = this.#baseline.line(Math.max(1, Math.min(line, this.#baseline.lines)));
    return this.#view.state.doc.lineAt(this.#changes?.mapPos(from, 1) ?? from).from;
  }
}
