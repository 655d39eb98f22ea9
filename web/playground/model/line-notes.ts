// What the events say about each line of source, for the editor's margin.

import type { EngineEvent, Position } from "../../lib/events.ts";

/** The most pressing first. */
export const NOTE_KINDS = ["error", "megamorphic", "invalidation", "polymorphic", "allocation"] as const;

export type NoteKind = (typeof NOTE_KINDS)[number];

export interface LineNote {
  line: number;
  kind: NoteKind;
  text: string;
}

const MAX_SUBJECTS = 3;

export class LineNotes {
  /** By file, line and kind: the nodes or functions concerned. */
  readonly #files = new Map<string, Map<number, Map<NoteKind, Set<string>>>>();

  add(event: EngineEvent): void {
    if (event.event === "nodes") {
      for (const { cost, source, node } of event.nodes) {
        if (cost === "polymorphic" || cost === "megamorphic") this.#note(source, cost, node);
      }
    } else if (event.event === "polymorphic" || event.event === "megamorphic") {
      this.#note(event.source, event.event, event.node);
    } else if (event.event === "opt invalidated" && "source" in event.cause && event.cause.source) {
      this.#note(event.cause.source, "invalidation", event.target.name);
    } else if (event.event === "opt done") {
      for (const source of event.removedAllocations) this.#note(source, "allocation", event.target.name);
    }
  }

  list(file: string): LineNote[] {
    const lines = [...(this.#files.get(file) ?? [])];
    return lines.flatMap(([line, kinds]) =>
      [...kinds].flatMap(([kind, all]) => {
        // A node passes through polymorphic on its way.
        const subjects = [...all].filter((node) => kind !== "polymorphic" || !kinds.get("megamorphic")?.has(node));
        return subjects.length > 0 ? [{ line, kind, text: word(kind, subjects) }] : [];
      }),
    );
  }

  #note({ file, line }: Position, kind: NoteKind, subject: string): void {
    const lines = entry(this.#files, file, () => new Map());
    const subjects = entry(entry(lines, line, () => new Map()), kind, () => new Set());
    if (subjects.size <= MAX_SUBJECTS) subjects.add(subject);
  }
}

function word(kind: NoteKind, subjects: string[]): string {
  const names = subjects.slice(0, MAX_SUBJECTS).join(", ") + (subjects.length > MAX_SUBJECTS ? "…" : "");
  if (kind === "invalidation") return `invalidated ${names}`;
  return kind === "allocation" ? `allocation removed in ${names}` : `${kind} ${names}`;
}

function entry<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
