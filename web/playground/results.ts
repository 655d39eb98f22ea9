// One recording with its sources and its selection, and the views of them.

import type { Program } from "./languages/language.ts";
import type { LineNote } from "./model/line-notes.ts";
import { Recording } from "./model/recording.ts";
import { type Choice, Selection } from "./model/selection.ts";
import { Source, Sources } from "./model/sources.ts";
import { plural } from "./model/wording.ts";
import { ComparisonView } from "./views/comparison.ts";
import { byId } from "./views/dom.ts";
import { Inlining } from "./views/inlining.ts";
import { Inspector } from "./views/inspector.ts";
import { Listing } from "./views/listing.ts";
import { Nodes } from "./views/nodes.ts";
import { notify } from "./views/notice.ts";
import { Output } from "./views/output.ts";
import { Pacer } from "./views/pacer.ts";
import { ProfileView } from "./views/profile/index.ts";
import type { Origin, Scene } from "./views/scene.ts";
import { SourcePane, type SourcePaneOptions } from "./views/source-pane.ts";
import { Timeline } from "./views/timeline/index.ts";
import type { Batch } from "./worker/protocol.ts";

/** What is about to be recorded. */
export interface Start {
  origin: Origin;
  /** What the page runs, unless the events come from a file. */
  program?: Program;
  /** The name of the function to open on. */
  subject?: string;
}

export class Results {
  readonly comparison: ComparisonView;
  readonly inspector: Inspector;
  readonly pacer = new Pacer(() => this.#draw());
  readonly sources = new Sources();
  recording = new Recording();

  readonly #pane: SourcePane;
  readonly #timeline: Timeline;
  readonly #output = new Output(byId("output"));
  #selection = new Selection(this.recording);
  #revision = 0;
  #start: Start | undefined;
  #isLive = false;
  /** Why the events ended early, if they did. */
  #cutShort: string | undefined;
  #error: LineNote[] = [];

  constructor(editing: Omit<SourcePaneOptions, "choose">, onCompare: () => void) {
    const choose = (choice: Choice) => this.#choose(choice);
    this.#pane = new SourcePane({ ...editing, choose });
    this.#timeline = new Timeline(byId("timeline"), choose);
    this.comparison = new ComparisonView(choose, onCompare);
    this.inspector = new Inspector(byId("inspector"), choose, [
      { id: "tree", label: "Inlining tree", view: new Inlining(choose), showsCompilation: true },
      { id: "nodes", label: "Nodes", view: new Nodes(choose) },
      { id: "ir", label: "IR", view: new Listing(choose, { recorded: "Recorded", optimized: "Optimized" }), showsCompilation: true },
      { id: "code", label: "Wasm", view: new Listing(choose, { code: "Wasm" }), showsCompilation: true },
      { id: "profile", label: "Profile", view: new ProfileView(choose) },
      { id: "comparison", label: "Comparison", view: this.comparison },
    ]);
  }

  /** Empties the views, for events that are about to come if there is a `start`. */
  reset(start?: Start): void {
    this.recording = new Recording();
    this.#selection = new Selection(this.recording, start?.subject);
    this.#start = start;
    this.#isLive = start !== undefined;
    this.#cutShort = undefined;
    this.#error = [];
    this.sources.begin(start?.program && new Source(start.program.fileName, start.program.source));
    this.#output.clear();
    this.comparison.show(undefined);
    this.pacer.now();
  }

  receive({ events, droppedEvents, unlistedExits, output, skipsOutput }: Batch): void {
    for (const event of events) this.recording.add(event);
    this.recording.droppedEvents += droppedEvents;
    this.recording.countUnlistedExits(unlistedExits);
    this.#output.append(output, skipsOutput);
    this.pacer.soon();
  }

  fail(message: string, line: number | undefined): void {
    const file = this.sources.programFile;
    this.#output.fail(message);
    if (line === undefined || file === undefined) return;
    this.#error = [{ line, kind: "error", text: message.replace(/^([^:\s]*:\d+: )+/, "").slice(0, 200) }];
    this.#pane.reveal({ file, line });
  }

  /** `cutShort` says why the events end before the run did. */
  finish(cutShort?: string): void {
    this.#isLive = false;
    this.#cutShort = cutShort;
    this.sources.link(this.recording.functions);
    this.#revision++;
    this.pacer.now();
    if (this.#start?.origin === "file") this.#revealSelected();
  }

  /** Goes to the selected function if its source is among them, and else back to the program's editor. */
  addSources(sources: Source[]): void {
    this.sources.add(sources);
    this.sources.link(this.recording.functions);
    this.pacer.now();
    this.#pane.showProgram();
    const { guest } = this.#selection.current;
    const selectedSource = guest && this.sources.of(guest.source.file);
    if (sources.some((source) => source === selectedSource)) this.#revealSelected();
  }

  #choose(choice: Choice): void {
    this.#selection.choose(choice);
    this.#revision++;
    this.pacer.now();
    if (choice.kind === "line" || this.#revealSelected() || choice.kind !== "detail") return;
    notify(`That is line ${choice.position.line} of ${choice.position.file}. Drop that file on the page to see it here.`, "news");
  }

  /** Says whether the page has the source. */
  #revealSelected(): boolean {
    const { position, guest } = this.#selection.current;
    const place = position ?? guest?.source;
    return place !== undefined && this.#pane.reveal(place);
  }

  get #shortfall(): string | undefined {
    const { droppedEvents } = this.recording;
    if (this.#cutShort !== undefined || droppedEvents === 0) return this.#cutShort;
    return `${plural(droppedEvents, "event")} came past the limit, so the lanes and the counts stop early. The profile’s times are whole.`;
  }

  #draw(): void {
    const scene: Scene = {
      recording: this.recording,
      origin: this.#start?.origin ?? "run",
      settings: this.#start?.program?.settings,
      isLive: this.#isLive,
      shortfall: this.#shortfall,
      sources: this.sources,
      selected: this.#selection.current,
      revision: this.#revision,
    };
    this.#output.update();
    this.#timeline.update(scene);
    this.inspector.update(scene);
    this.#pane.update(scene, this.#error);
  }
}
