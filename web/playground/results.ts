// The views of one recording, and what is selected in them.

import type { Position } from "../lib/events.ts";
import type { LineNote } from "./model/line-notes.ts";
import { Recording } from "./model/recording.ts";
import { mostTelling } from "./model/tree-diff.ts";
import type { Compilation, Moment } from "./model/types.ts";
import { baseName, sourceOf } from "./model/wording.ts";
import { ComparisonView } from "./views/comparison.ts";
import { byId } from "./views/dom.ts";
import type { Editor } from "./views/editor.ts";
import { Inlining } from "./views/inlining.ts";
import { Inspector } from "./views/inspector.ts";
import { Listing } from "./views/listing.ts";
import { Nodes } from "./views/nodes.ts";
import { notify } from "./views/notice.ts";
import { Output } from "./views/output.ts";
import { Pacer } from "./views/pacer.ts";
import { Profile } from "./views/profile.ts";
import type { Actions, Scene } from "./views/scene.ts";
import { Timeline } from "./views/timeline/index.ts";
import type { Batch } from "./worker/protocol.ts";

export class Results {
  readonly comparison: ComparisonView;
  readonly inspector: Inspector;
  readonly pacer = new Pacer(() => this.#draw());
  recording = new Recording();
  droppedEvents = 0;

  readonly #editor: Editor;
  readonly #timeline: Timeline;
  readonly #output = new Output(byId("output"));
  /** The name by which events know the editor's text, if they do. */
  #editorFile: string | undefined;
  #isLive = false;
  #error: LineNote[] = [];
  #compilation: Compilation | undefined;
  #moment: Moment | undefined;

  constructor(editor: Editor, onCompare: () => void) {
    const actions: Actions = {
      reveal: (position) => this.#reveal(position),
      selectMoment: (moment) => {
        [this.#moment, this.#compilation] = [moment, moment.compilation ?? this.#compilation];
        this.pacer.now();
        this.#reveal(sourceOf(moment));
      },
      selectCompilation: (compilation) => {
        this.#compilation = compilation;
        this.pacer.now();
      },
    };
    this.#editor = editor;
    this.#timeline = new Timeline(byId("timeline"), actions);
    this.comparison = new ComparisonView(actions, onCompare);
    this.inspector = new Inspector(byId("inspector"), actions, [
      { id: "tree", label: "Inlining tree", view: new Inlining(actions), showsCompilation: true },
      { id: "nodes", label: "Nodes", view: new Nodes(actions) },
      { id: "ir", label: "IR", view: new Listing(actions, { recorded: "Recorded", optimized: "Optimized" }), showsCompilation: true },
      { id: "code", label: "Wasm", view: new Listing(actions, { code: "Wasm" }), showsCompilation: true },
      { id: "profile", label: "Profile", view: new Profile(actions) },
      { id: "comparison", label: "Comparison", view: this.comparison },
    ]);
  }

  reset(isLive: boolean): void {
    [this.recording, this.droppedEvents, this.#isLive] = [new Recording(), 0, isLive];
    [this.#error, this.#compilation, this.#moment] = [[], undefined, undefined];
    this.#output.clear();
    this.comparison.show(undefined);
    this.inspector.markLine(undefined, false);
    this.pacer.now();
  }

  /** Says that the editor holds this file, or none that events could name. */
  linkEditor(file: string | undefined): void {
    this.#editorFile = file;
    this.#editor.setBaseline();
  }

  receive({ events, droppedEvents, output, skipsOutput }: Batch): void {
    for (const event of events) this.recording.add(event);
    this.droppedEvents = droppedEvents;
    this.#output.append(output, skipsOutput);
    this.pacer.soon();
  }

  fail(message: string, line: number | undefined): void {
    this.#output.fail(message);
    if (line === undefined) return;
    this.#error = [{ line, kind: "error", text: message.replace(/^[^:\s]*:\d+: /, "").slice(0, 200) }];
    this.#editor.reveal(line);
  }

  finish(): void {
    this.#isLive = false;
    this.pacer.now();
  }

  isInEditor(file: string): boolean {
    return baseName(file) === this.#editorFile;
  }

  #reveal({ file, line }: Position): void {
    if (!this.isInEditor(file)) return notify(`That is line ${line} of ${file}. Drop that file on the page to see it here.`, "news");
    this.#editor.reveal(line);
    this.inspector.markLine(line, false);
  }

  #draw(): void {
    const { recording } = this;
    const compilation = this.#compilation ?? mostTelling(recording.compilations);
    const scene: Scene = {
      recording,
      isLive: this.#isLive,
      compilation,
      isChosen: this.#compilation !== undefined,
      moment: this.#moment ?? firstTelling(recording.notable, compilation),
      textOf: ({ file, line }) => (this.isInEditor(file) ? this.#editor.textOf(line) : undefined),
    };
    this.#output.update();
    this.#timeline.update(scene);
    this.inspector.update(scene);
    this.#editor.showNotes([...this.#error, ...recording.notes.list((file) => this.isInEditor(file))]);
  }
}

/** A failed guard or an invalidation, or else a split, or else the compilation that is shown. */
function firstTelling(moments: Moment[], compilation: Compilation | undefined): Moment | undefined {
  return (
    moments.find((moment) => moment.event.event === "opt invalidated" || moment.exit) ??
    moments.find(({ event }) => event.event === "split") ??
    moments.find((moment) => moment.compilation === compilation)
  );
}
