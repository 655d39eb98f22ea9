// What every view is given, and what it may ask for.

import type { Position } from "../../lib/events.ts";
import type { Recording } from "../model/recording.ts";
import type { Compilation, Moment } from "../model/types.ts";

export interface Scene {
  recording: Recording;
  /** Whether more events may come. */
  isLive: boolean;
  compilation?: Compilation;
  /** Whether the user chose that compilation. */
  isChosen: boolean;
  moment?: Moment;
  /** A line's text, if the page has its source. */
  textOf(position: Position): string | undefined;
}

export interface Actions {
  reveal(position: Position): void;
  selectMoment(moment: Moment): void;
  selectCompilation(compilation: Compilation): void;
}

export interface View {
  readonly element: HTMLElement;
  update(scene: Scene): void;
}

/** Why there is no compilation to show. */
export function noCompilation({ recording, isLive }: Scene, subject: string): string {
  if (recording.eventCount === 0 && !isLive) return `Run a program to see ${subject}.`;
  return isLive ? "Nothing has been compiled yet." : "Nothing was compiled. Code must get hot first, and the JIT must be on.";
}
