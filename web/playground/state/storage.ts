// The draft that survives a reload.

import { checkDraft, type Draft } from "./draft.ts";

const KEY = "trufa-playground";
const VERSION = 1;

/** False if the browser refuses, because storage is full or forbidden. */
export function saveDraft(draft: Draft): boolean {
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: VERSION, ...draft }));
    return true;
  } catch {
    return false;
  }
}

/** Throws a message for the user if what was stored cannot be read. */
export function loadDraft(): Draft | undefined {
  const text = readStored();
  if (text === null) return undefined;
  try {
    const stored = JSON.parse(text);
    if (stored?.version !== VERSION) throw new Error(`its format version is not ${VERSION}`);
    return checkDraft(stored);
  } catch (cause) {
    const fault = cause instanceof SyntaxError ? "it is not JSON" : (cause as Error).message;
    throw new Error(`The saved program cannot be restored: ${fault}.`, { cause });
  }
}

function readStored(): string | null {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}
