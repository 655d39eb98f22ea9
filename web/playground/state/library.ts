// The user's programs as one tab sees them, and the one that it has open.
//
// Two rules keep work from being lost. A change stays in memory until the browser has stored it. And a save
// replaces only the revision that it was made from: if another tab has saved since, it becomes a copy.

import { type Draft, isSameDraft } from "./draft.ts";
import { newProgram, type OwnProgram, type ProgramStorage, randomId } from "./storage.ts";

/** How a program in this tab relates to what is stored. Another tab makes it `outdated` or `deleted`. */
export type SaveState = "saved" | "unsaved" | "outdated" | "deleted";
export type Refusal = "full" | "forbidden";

interface Listeners {
  onCopy(original: OwnProgram, copy: OwnProgram): void;
  /** The browser has begun to refuse a program. */
  onRefusal(refusal: Refusal): void;
}

export class Library {
  readonly #storage: ProgramStorage;
  readonly #listeners: Listeners;
  /** By key. Each still has the revision that it was made from. */
  readonly #unsaved = new Map<string, OwnProgram>();
  /** The keys of those whose refusal has been reported. */
  readonly #refused = new Set<string>();
  #current: OwnProgram | undefined;
  /** The revision that this tab last saved of the open program, until another tab builds on it. */
  #ownRevision: string | undefined;

  constructor(storage: ProgramStorage, listeners: Listeners) {
    this.#storage = storage;
    this.#listeners = listeners;
    storage.migrate(({ name, key }) => this.#freeName(name, key));
  }

  /** The open program, unless the editor holds an example or a link. */
  get current(): OwnProgram | undefined {
    return this.#current;
  }

  get hasUnsaved(): boolean {
    return this.#unsaved.size > 0;
  }

  /** Sorted by name. */
  list(): OwnProgram[] {
    const stored = this.#storage.readAll().filter(({ key }) => !this.#unsaved.has(key));
    return [...stored, ...this.#unsaved.values()].toSorted((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  }

  find(key: string): OwnProgram | undefined {
    return this.#unsaved.get(key) ?? this.#storage.read(key);
  }

  /** The readable program that was saved last. */
  latest(): OwnProgram | undefined {
    const readable = this.list().filter(({ fault }) => !fault);
    return readable.toSorted((a, b) => a.savedAt - b.savedAt).at(-1);
  }

  isUnsaved({ key }: OwnProgram): boolean {
    return this.#unsaved.has(key);
  }

  stateOf({ key, revision }: OwnProgram): SaveState {
    if (this.#unsaved.has(key)) return "unsaved";
    const stored = this.#storage.read(key);
    if (!stored) return "deleted";
    return stored.revision === revision ? "saved" : "outdated";
  }

  open(program: OwnProgram | undefined): void {
    this.#current = program;
    this.#ownRevision = undefined;
  }

  /** Saves a new program and opens it. It gets a number after its name if that is taken. */
  add(name: string, draft: Draft): void {
    this.#change(newProgram(this.#freeName(name), draft));
  }

  edit(program: OwnProgram, draft: Draft): void {
    if (program.isReadOnly) this.add(program.fault ? "Recovered program" : program.name, draft);
    else this.#change({ ...program, draft });
  }

  rename(program: OwnProgram, name: string): void {
    this.#change({ ...program, name: this.#freeName(name, program.key) });
  }

  /** Says whether it did. It never deletes a revision that this tab has not shown. */
  remove(program: OwnProgram): boolean {
    if (this.#isOutdated(program)) return false;
    this.#unsaved.delete(program.key);
    this.#storage.remove(program.key);
    this.flush();
    return true;
  }

  /** Tries to store every change that is not stored yet. */
  flush(): void {
    for (const program of Array.from(this.#unsaved.values())) {
      this.#save(this.#isOutdated(program) ? this.#copy(program) : program);
    }
  }

  /** Takes note of what another tab has done to storage. */
  receive({ key, newValue }: StorageEvent): void {
    const current = this.#current;
    if (current?.key === key && newValue !== null && this.stateOf(current) === "outdated") {
      this.#reconcile(current, this.#storage.parse(current.key, newValue));
    }
    this.flush();
  }

  #reconcile(ours: OwnProgram, theirs: OwnProgram): void {
    // Tabs see each other's writes after a delay, so two can both pass the check in `flush`. The loser saves again.
    const isOverwritten = ours.revision === this.#ownRevision && theirs.parent !== ours.revision;
    const isOnlyRenamed = !theirs.isReadOnly && isSameDraft(theirs.draft, ours.draft);
    this.#ownRevision = undefined;
    if (isOnlyRenamed) this.#current = theirs;
    else if (isOverwritten) this.#unsaved.set(ours.key, ours);
  }

  #change(program: OwnProgram): void {
    this.#current = program;
    this.#unsaved.set(program.key, program);
    this.flush();
  }

  #isOutdated({ key, revision }: OwnProgram): boolean {
    const stored = this.#storage.read(key);
    return stored !== undefined && stored.revision !== revision;
  }

  /** Moves a change to a program of its own. */
  #copy(original: OwnProgram): OwnProgram {
    this.#unsaved.delete(original.key);
    const copy = newProgram(this.#freeName(`${original.name} (copy)`), original.draft);
    this.#unsaved.set(copy.key, copy);
    if (this.#current?.key === original.key) this.#current = copy;
    this.#listeners.onCopy(original, copy);
    return copy;
  }

  #save(program: OwnProgram): void {
    const { key } = program;
    const saved = { ...program, revision: randomId(), parent: program.revision, savedAt: Date.now() };
    try {
      this.#storage.write(saved);
    } catch (error) {
      if (!this.#refused.has(key)) this.#listeners.onRefusal((error as Error).name === "QuotaExceededError" ? "full" : "forbidden");
      this.#refused.add(key);
      return;
    }
    this.#unsaved.delete(key);
    this.#refused.delete(key);
    if (this.#current?.key !== key) return;
    this.#current = saved;
    this.#ownRevision = saved.revision;
  }

  /** `ownKey` is the program that may have the name already. */
  #freeName(wanted: string, ownKey?: string): string {
    const others = this.list().filter(({ key }) => key !== ownKey);
    const taken = new Set(others.map(({ name }) => name));
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted} ${number}`;
    return name;
  }
}
