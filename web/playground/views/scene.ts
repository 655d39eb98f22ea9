// What every view is given, and what it may ask for.

import type { Position } from "../../lib/events.ts";
import type { Recording } from "../model/recording.ts";
import type { Choice, Selected } from "../model/selection.ts";
import type { Sources } from "../model/sources.ts";
import type { Compilation, GuestFunction } from "../model/types.ts";
import { nameOf } from "../model/wording.ts";
import type { Settings } from "../state/settings.ts";

/** Where the events come from. */
export type Origin = "run" | "comparison" | "file";

export interface Scene {
  recording: Recording;
  origin: Origin;
  /** Those of the run, unless it is from a file. */
  settings?: Settings;
  /** Whether more events may come. */
  isLive: boolean;
  /** Why the recording is only a part of the run, if it is. */
  shortfall?: string;
  sources: Sources;
  selected: Selected;
  /** It changes with each choice. */
  revision: number;
}

export type Choose = (choice: Choice) => void;

export interface View {
  readonly element: HTMLElement;
  update(scene: Scene): void;
}

/** The `data-place` of an element that comes from this line. The inspector picks out those of the selected line. */
export function placeKey({ file, line }: Position): string {
  return `${file}:${line}`;
}

/** For a function that is shown in another's compilation. */
export function hostNote({ name }: GuestFunction, { lane }: Compilation): string {
  return `${name} is inlined into ${nameOf(lane.target)}, which is shown here.`;
}

/** Why there is no compilation to show. */
export function noCompilation({ recording, isLive, selected }: Scene, subject: string): string {
  if (recording.eventCount === 0 && !isLive) return `Run a program to see ${subject}.`;
  if (recording.compilations.length === 0) {
    return isLive ? "Nothing has been compiled yet." : "Nothing was compiled. Code must get hot first, and the JIT must be on.";
  }
  const name = selected.guest?.name ?? "This function";
  if (recording.droppedEvents > 0) return `The events that were kept hold no compilation of ${name}.`;
  if (isLive) return `${name} has not been compiled or inlined yet.`;
  return `${name} was neither compiled nor inlined. A function needs many calls or loop turns to get hot.`;
}
