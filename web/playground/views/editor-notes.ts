// Marks lines in the editor: a symbol in the margin, and a few words after the code.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, gutter, GutterMarker } from "@codemirror/view";
import { type LineNote, NOTE_KINDS, type NoteKind } from "../model/line-notes.ts";
import { h } from "./dom.ts";

const SYMBOLS: Record<NoteKind, string> = { error: "!", megamorphic: "M", invalidation: "×", polymorphic: "P", allocation: "0" };

type PlacedNote = LineNote & { at: number };

export const setNotes = StateEffect.define<PlacedNote[]>();

class Marker extends GutterMarker {
  readonly #notes: LineNote[];

  constructor(notes: LineNote[]) {
    super();
    this.#notes = notes;
  }

  override toDOM(): Node {
    const symbols = this.#notes.slice(0, 2).map(({ kind, text }) => h("span", { class: `symbol ${kind}`, title: text }, SYMBOLS[kind]));
    return h("span", { class: "symbols" }, symbols);
  }
}

/** The style sheet shows the words, so that they are never copied with the code. */
function line(notes: LineNote[]): Decoration {
  return Decoration.line({ class: `noted ${notes[0]?.kind}`, attributes: { "data-note": notes.map(({ text }) => text).join(" · ") } });
}

function place(all: PlacedNote[]): { lines: DecorationSet; markers: RangeSet<GutterMarker> } {
  const sorted = all.toSorted((a, b) => NOTE_KINDS.indexOf(a.kind) - NOTE_KINDS.indexOf(b.kind));
  const groups = [...Map.groupBy(sorted, ({ at }) => at)];
  return {
    lines: Decoration.set(groups.map(([at, notes]) => line(notes).range(at)), true),
    markers: RangeSet.of(groups.map(([at, notes]) => new Marker(notes).range(at)), true),
  };
}

const field = StateField.define({
  create: () => place([]),
  update({ lines, markers }, { effects, changes }) {
    const effect = effects.findLast((it): it is StateEffect<PlacedNote[]> => it.is(setNotes));
    return effect ? place(effect.value) : { lines: lines.map(changes), markers: markers.map(changes) };
  },
});

export const lineNotes = [
  field,
  EditorView.decorations.from(field, ({ lines }) => lines),
  gutter({ class: "note-gutter", markers: (view) => view.state.field(field).markers }),
];
