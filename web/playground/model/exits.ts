import type { EngineEvent } from "../../lib/events.ts";

const FAILED_SPECULATIONS = new Set(["guard missed", "cold branch", "new callee", "value count"]);

/** Whether this is an exit that says nothing against the code, such as the end of a loop. */
export function isRoutineExit(event: EngineEvent): boolean {
  return event.event === "exit" && !FAILED_SPECULATIONS.has(event.reason);
}
