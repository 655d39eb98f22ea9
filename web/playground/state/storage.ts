// The user's programs in `localStorage`. Each has a key of its own, so that saving one can never harm another.

import * as v from "valibot";
import { checkDraft, describeIssue, type Draft } from "./draft.ts";

const VERSION = 2;
const KEY_PREFIX = "trufa-playground/";
/** Version 1 kept a single draft, with no name. */
const VERSION_1_KEY = "trufa-playground";

export const UNREADABLE = "Unreadable program";

const labelSchema = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  /** New at every save. */
  revision: v.string(),
  /** The revision that this one replaced. */
  parent: v.string(),
  savedAt: v.number(),
});

export interface OwnProgram extends v.InferOutput<typeof labelSchema> {
  key: string;
  draft: Draft;
  /** Whether it is stored in a form that this page does not write. */
  isReadOnly?: boolean;
  /** Why it cannot be read. Its source is then all that was stored, for the user to salvage. */
  fault?: string;
}

/** Unlike `crypto.randomUUID`, this works on a page that is served over plain HTTP. */
export function randomId(): string {
  return crypto.getRandomValues(new BigUint64Array(1)).join("");
}

export function newProgram(name: string, draft: Draft): OwnProgram {
  return { key: KEY_PREFIX + randomId(), name, draft, revision: randomId(), parent: "", savedAt: Date.now() };
}

export class ProgramStorage {
  readonly #languages: string[];

  constructor(languages: string[]) {
    this.#languages = languages;
  }

  readAll(): OwnProgram[] {
    const keys = unlessForbidden(() => Object.keys(localStorage)) ?? [];
    return keys.filter((key) => key === VERSION_1_KEY || key.startsWith(KEY_PREFIX)).flatMap((key) => this.read(key) ?? []);
  }

  read(key: string): OwnProgram | undefined {
    const text = unlessForbidden(() => localStorage.getItem(key));
    return typeof text === "string" ? this.parse(key, text) : undefined;
  }

  /** Throws if the browser refuses, and what was stored then stays. */
  write({ key, name, draft, revision, parent, savedAt }: OwnProgram): void {
    localStorage.setItem(key, JSON.stringify({ version: VERSION, name, ...draft, revision, parent, savedAt }));
  }

  remove(key: string): void {
    unlessForbidden(() => localStorage.removeItem(key));
  }

  parse(key: string, text: string): OwnProgram {
    try {
      return this.#check(key, JSON.parse(text));
    } catch (error) {
      const fault = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
      const draft = { language: this.#languages[0] ?? "", source: text, settings: {} };
      return { ...readOnly(key, UNREADABLE, draft), fault };
    }
  }

  /** Moves the draft of version 1 to a key of its own, where an older page that is still open cannot overwrite it. */
  migrate(nameFor: (old: OwnProgram) => string): void {
    const old = this.read(VERSION_1_KEY);
    if (!old || old.fault) return;
    try {
      this.write(newProgram(nameFor(old), old.draft));
    } catch {
      // There is no room for both, so it is read where it is.
      return;
    }
    this.remove(VERSION_1_KEY);
  }

  #check(key: string, stored: { version?: unknown } | null): OwnProgram {
    const version = key === VERSION_1_KEY ? 1 : VERSION;
    if (stored?.version !== version) throw new Error(`its format version is not ${version}`);
    const draft = checkDraft(stored);
    if (!this.#languages.includes(draft.language)) throw new Error(`it is in “${draft.language}”, which this playground cannot run`);
    if (version === 1) return readOnly(key, "My program", draft);
    const label = v.safeParse(labelSchema, stored);
    if (!label.success) throw new Error(describeIssue(label.issues));
    return { key, draft, ...label.output };
  }
}

function readOnly(key: string, name: string, draft: Draft): OwnProgram {
  return { key, name, draft, revision: "", parent: "", savedAt: 0, isReadOnly: true };
}

/** Where storage is forbidden, even naming it throws. */
export function unlessForbidden<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
