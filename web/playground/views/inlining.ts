// The chosen compilation's inlining tree, under a line on what changed since the previous one.

import { compareCalls, type ComparedCall, countChanges, previousOf } from "../model/tree-diff.ts";
import type { Compilation } from "../model/types.ts";
import { describeMoment, nameOf, placeOf, plural } from "../model/wording.ts";
import { type Child, h, hint, phrase, redraw } from "./dom.ts";
import { type Choose, hostNote, noCompilation, type Scene, type View } from "./scene.ts";
import { drawTree } from "./tree-drawing.ts";

export class Inlining implements View {
  readonly #choose: Choose;
  readonly #changes = h("p", { class: "caption" });
  readonly #canvas = h("div", { class: "canvas" });
  readonly element = h("section", { class: "inlining", "aria-label": "Inlining tree" }, this.#changes, this.#canvas);

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene): void {
    const { recording } = scene;
    const { compilation, guest } = scene.selected;
    this.#changes.hidden = !compilation;
    if (!compilation) return redraw(this.#canvas, hint(noCompilation(scene, "which calls each compilation inlined, and why")));
    const calls = compareCalls(compilation);
    const removed = compilation.done?.removedAllocations.map((source) => placeOf(source, recording.mainFile)) ?? [];
    redraw(
      this.#changes,
      guest && guest !== compilation.lane.guest && [hostNote(guest, compilation), " "],
      describeChanges(compilation, calls, recording.mainFile),
      removed.length > 0 && [" ", h("strong", {}, "Allocations removed:"), ` ${removed.join(", ")}.`],
    );
    redraw(this.#canvas, drawTree(compilation, calls, { scene, choose: this.#choose, room: this.#changes.clientWidth }));
  }
}

function describeChanges(compilation: Compilation, calls: ComparedCall[], mainFile: string): Child {
  const previous = previousOf(compilation);
  if (!previous) return ["This is the first compilation of ", h("code", {}, nameOf(compilation.lane.target)), "."];
  const counts = [...countChanges(calls)].map(([change, count]) => `${plural(count, "call")} ${change}`);
  const [before, after] = [previous.totalNodes, compilation.totalNodes];
  return [
    h("strong", {}, `Since #${previous.number}: `),
    previous.end && [phrase(describeMoment(previous.end, mainFile)), ". "],
    counts.length > 0 ? counts.join(", ") : "The same calls",
    before === after ? ", and the same size." : `; ${before} → ${after} nodes.`,
  ];
}
