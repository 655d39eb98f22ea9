// What is selected, for the whole page. A user chooses one thing, such as a line or a lane, and the rest follows from it.

import type { Position } from "../../lib/events.ts";
import type { Recording } from "./recording.ts";
import { mostTelling } from "./tree-diff.ts";
import type { Compilation, GuestFunction, Lane, Moment } from "./types.ts";
import { isEntry, sourceOf } from "./wording.ts";

/** In milliseconds. With less time of its own, a function is the hottest by chance. */
const MIN_HOT_TIME = 50;

export type Choice =
  | { kind: "line"; position: Position }
  | { kind: "function"; guest: GuestFunction; position?: Position }
  /** `host` is a compilation that has inlined it. */
  | { kind: "lane"; lane: Lane; host?: Compilation }
  | { kind: "compilation"; compilation: Compilation }
  | { kind: "moment"; moment: Moment }
  /** A line within what is shown, such as an inlined call's. The function and the compilation stay. */
  | { kind: "detail"; position: Position };

export interface Selected {
  guest?: GuestFunction;
  /** The function itself, or one of its copies or loops. */
  lane?: Lane;
  /** The lane's own, or else one that has inlined the function. */
  compilation?: Compilation;
  /** Whether that very compilation was chosen, and does not just follow from the function. */
  isExact?: boolean;
  position?: Position;
  moment?: Moment;
}

export class Selection {
  readonly #recording: Recording;
  readonly #subject: string | undefined;
  #chosen: Selected | undefined;

  /** `subject` names the function to open on, in place of the hottest. */
  constructor(recording: Recording, subject?: string) {
    this.#recording = recording;
    this.#subject = subject;
  }

  get current(): Selected {
    const selected = this.#completed(this.#chosen ?? this.#opening());
    return { ...selected, moment: selected.moment ?? this.#tellingMoment(selected) };
  }

  choose(choice: Choice): void {
    this.#chosen = this.#resolve(choice);
  }

  #resolve(choice: Choice): Selected {
    switch (choice.kind) {
      case "line":
        return this.#ofLine(choice.position);
      case "function":
        return this.#ofFunction(choice.guest, choice.position);
      case "lane":
        return { ...this.#ofLane(choice.lane), compilation: choice.host };
      case "compilation":
        return { ...this.#ofLane(choice.compilation.lane), compilation: choice.compilation, isExact: true };
      case "moment": {
        const { moment } = choice;
        const { lane, compilation } = moment;
        return { guest: lane.guest, lane, compilation, isExact: compilation !== undefined, position: sourceOf(moment), moment };
      }
      default:
        return { ...this.current, position: choice.position };
    }
  }

  /** Moving about within what is shown keeps its copy and its compilation. */
  #ofLine(position: Position): Selected {
    const { current } = this;
    const guest = this.#recording.functions.at(position);
    const isShown = guest === current.guest && current.lane !== undefined && covers(current.lane, position);
    return !guest || isShown ? { ...current, position } : this.#ofFunction(guest, position);
  }

  #ofFunction(guest: GuestFunction, position = this.#recording.profile.hotSpotOf(guest)): Selected {
    const own = guest.lanes.flatMap((lane) => lane.compilations);
    const around = own.filter(({ lane }) => covers(lane, position));
    return { guest, lane: (mostTelling(around) ?? mostTelling(own))?.lane, position };
  }

  #ofLane(lane: Lane): Selected {
    return { guest: lane.guest, lane, position: lane.target.source };
  }

  #opening(): Selected {
    const { functions, profile, compilations } = this.#recording;
    const { hottest } = profile;
    const subject = functions.all.find(({ name }) => name === this.#subject);
    if (subject) return { ...this.#ofFunction(subject), position: undefined };
    if (hottest && profile.ownTimeOf(hottest) >= MIN_HOT_TIME) return this.#ofFunction(hottest);
    const compilation = mostTelling(compilations);
    return { guest: compilation?.lane.guest ?? hottest ?? functions.all[0], lane: compilation?.lane, compilation };
  }

  /** Fills in what the choice left open. That can change while events arrive. */
  #completed(selected: Selected): Selected {
    const { guest } = selected;
    const lane = selected.lane ?? guest?.lanes[0];
    const compilation = selected.compilation ?? lane?.compilations.at(-1) ?? (lane && this.#hostOf(lane));
    return { ...selected, lane, compilation };
  }

  /** The latest code that this lane is a part of: as an inlined callee, by one of its copies, or by a loop. */
  #hostOf(lane: Lane): Compilation | undefined {
    const { compilations } = this.#recording;
    const holdsRelative = (it: Compilation) => it.lane.guest === lane.guest || lane.guest.lanes.some((copy) => it.inlined.has(copy));
    return compilations.findLast(({ inlined }) => inlined.has(lane)) ?? compilations.findLast(holdsRelative);
  }

  /** A failed guard or an invalidation, or else a split, or else the compilation that is shown. */
  #tellingMoment({ guest, compilation }: Selected): Moment | undefined {
    const { notable } = this.#recording;
    const own = notable.filter(({ lane }) => lane.guest === guest);
    return (
      own.find((moment) => moment.event.event === "opt invalidated" || moment.exit) ??
      own.find(({ event }) => event.event === "split") ??
      notable.find((moment) => compilation && moment.compilation === compilation)
    );
  }
}

/** A function covers all of its lines, and a compiled loop those of its nodes. */
function covers({ target, nodes = [] }: Lane, { line }: Position): boolean {
  return !isEntry(target) || nodes.some(({ source }) => source.line === line);
}
