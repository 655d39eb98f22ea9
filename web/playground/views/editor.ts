// The editor. Lines are named as they were numbered when the program ran, whatever has been typed since.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type ChangeDesc, Compartment, EditorState, type Extension, type Transaction } from "@codemirror/state";
import { drawSelection, EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { LineNote } from "../model/line-notes.ts";
import type { LineShare } from "../model/profile.ts";
import { lineNotes, setNotes } from "./editor-notes.ts";
import { lineShares, setShares } from "./editor-shares.ts";

const HIGHLIGHTS = HighlightStyle.define([
  { tag: tags.keyword, class: "token-keyword" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.standard(tags.variableName), class: "token-builtin" },
]);

/** In milliseconds. The views follow the keys only once they rest, since a large run is slow to draw. */
const CURSOR_REST = 150;

/** Centres a revealed line if it is out of sight. CodeMirror would scroll the page too, away from the view that was clicked. */
const centring = EditorView.scrollHandler.of((view, { head }, { y }) => {
  if (y !== "center") return false;
  const { top, bottom } = view.lineBlockAt(head);
  const { scrollTop, clientHeight } = view.scrollDOM;
  const isInSight = top >= scrollTop && bottom + view.documentPadding.top <= scrollTop + clientHeight;
  if (!isInSight) view.scrollDOM.scrollTop = (top + bottom - clientHeight) / 2;
  return true;
});

interface Options {
  isReadOnly?: boolean;
  onEdit?(): void;
}

/** A text with its cursor and its undo history. */
export type Snapshot = EditorState;

export class Editor {
  /** The user has put the cursor on this line. */
  onCursor: ((line: number) => void) | undefined;

  readonly #view: EditorView;
  readonly #extensions: Extension;
  readonly #highlighting = new Compartment();
  #baseline = EditorState.create().doc;
  /** From the baseline to the text as it is now. */
  #changes: ChangeDesc | undefined;
  #shownNotes = "";
  #cursorTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(parent: HTMLElement, { isReadOnly = false, onEdit }: Options) {
    this.#extensions = [
      lineShares,
      lineNotes,
      lineNumbers(),
      EditorState.readOnly.of(isReadOnly),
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
      centring,
      EditorView.contentAttributes.of({ "aria-label": "Source" }),
      EditorView.updateListener.of(({ docChanged, transactions, changes }) => {
        if (docChanged) this.#changes = this.#changes?.composeDesc(changes) ?? changes;
        if (docChanged) onEdit?.();
        for (const transaction of transactions) this.#followCursor(transaction);
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
    this.#view.scrollDOM.addEventListener("click", (event) => this.#clickMargin(event));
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

  /** The text as it was when it was loaded or last run. */
  get baseline(): string {
    return this.#baseline.toString();
  }

  /** Takes the present text for the one that events refer to. */
  setBaseline(): void {
    clearTimeout(this.#cursorTimer);
    [this.#baseline, this.#changes, this.#shownNotes] = [this.#view.state.doc, undefined, ""];
    this.annotate([], []);
  }

  annotate(notes: LineNote[], shares: LineShare[]): void {
    const key = JSON.stringify([notes, shares]);
    if (key === this.#shownNotes) return;
    this.#shownNotes = key;
    const place = <T extends { line: number }>(it: T) => ({ ...it, at: this.#startOf(it.line) });
    this.#view.dispatch({ effects: [setNotes.of(notes.map(place)), setShares.of(shares.map(place))] });
  }

  /** Moves the cursor, and leaves the focus where it is. */
  reveal(line: number): void {
    const anchor = this.#startOf(line);
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  }

  #followCursor(transaction: Transaction): void {
    if (!transaction.selection) return;
    clearTimeout(this.#cursorTimer);
    if (transaction.isUserEvent("select.pointer")) this.#reportCursor();
    else if (transaction.isUserEvent("select")) this.#cursorTimer = setTimeout(() => this.#reportCursor(), CURSOR_REST);
  }

  #reportCursor(): void {
    const { head } = this.#view.state.selection.main;
    this.onCursor?.(this.#baseline.lineAt(this.#changes?.invertedDesc.mapPos(head) ?? head).number);
  }

  /** A click on a line's share or number is a click on the line. */
  #clickMargin({ target, clientY }: MouseEvent): void {
    if (!(target instanceof Element) || !target.closest(".cm-gutters")) return;
    const { from } = this.#view.lineBlockAtHeight(clientY - this.#view.documentTop);
    this.#view.dispatch({ selection: { anchor: from }, userEvent: "select.pointer" });
  }

  #startOf(line: number): number {
    const { from } = this.#baseline.line(Math.max(1, Math.min(line, this.#baseline.lines)));
    return this.#view.state.doc.lineAt(this.#changes?.mapPos(from, 1) ?? from).from;
  }
}
