// What this tab has open, so that a reload, Back and Forward return to it whatever other tabs do.
//
// It is kept in the tab's history. A reload can overtake a change of the history, but not one of
// `sessionStorage`, so a copy there takes precedence after a reload.

import { unlessForbidden } from "./storage.ts";

const SESSION_KEY = "trufa-playground-open";

/** The key of a program or an example. A link that was just followed has none. */
export function recallOpen(): string | undefined {
  const key: unknown = history.state?.open;
  return typeof key === "string" ? key : undefined;
}

/** It also takes any link out of the address, since that no longer describes the editor. */
export function rememberOpen(key: string): void {
  unlessForbidden(() => sessionStorage.setItem(SESSION_KEY, key));
  // Browsers limit how often a page may do this.
  if (key === recallOpen() && !location.hash) return;
  history.replaceState({ open: key }, "", location.pathname + location.search);
}

/** Leaves it to the link in the address to say what is open. */
export function forgetOpen(): void {
  unlessForbidden(() => sessionStorage.removeItem(SESSION_KEY));
}

export function catchUpAfterReload(): void {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const key = unlessForbidden(() => sessionStorage.getItem(SESSION_KEY));
  if (navigation?.type === "reload" && key && key !== recallOpen()) rememberOpen(key);
}

export function showLink(hash: string): void {
  history.replaceState(history.state, "", hash);
}
