// The stacks as boxes, callers above their callees. A box is as wide as its share of the time.

import type { StackFrame } from "../../model/profile.ts";
import { formatShare, formatTime, homeOf } from "../../model/wording.ts";
import { arrowKeys, type Child, h, isInSight, redraw, scrollWithin } from "../dom.ts";
import type { Choose, Scene, View } from "../scene.ts";

const ROW = 20;
const MIN_PIXELS = 2;
const MAX_DEPTH = 48;

interface Box {
  frame: StackFrame;
  depth: number;
  /** As fractions of the graph's width. */
  left: number;
  width: number;
}

export class FlameGraph implements View {
  readonly #choose: Choose;
  readonly #boxes = arrowKeys(h("div", { class: "flames", role: "group", "aria-label": "Flame graph" }));
  readonly #caption = h("p", { class: "caption" });
  readonly #scroller = h("div", { class: "flame-scroller" }, this.#boxes);
  readonly element = h("div", { class: "flame-graph" }, this.#scroller, this.#caption);
  #scene: Scene | undefined;
  /** The frame that fills the width, if it is not the root. */
  #zoomed: StackFrame | undefined;
  #lastClicked: StackFrame | undefined;

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene): void {
    const isNewChoice = scene.revision !== this.#scene?.revision;
    if (scene.recording !== this.#scene?.recording) this.#zoomed = undefined;
    this.#scene = scene;
    const top = this.#zoomed ?? scene.recording.profile.root;
    const callers = callersOf(top).map((frame, depth) => ({ frame, depth, left: 0, width: 1 }));
    const least = MIN_PIXELS / (this.#boxes.clientWidth || 1);
    const boxes = layOut({ frame: top, depth: callers.length, left: 0, width: 1 }, least, callers.length + MAX_DEPTH);
    const deepest = Math.max(...boxes.map(({ depth }) => depth));
    this.#boxes.style.height = `${(deepest + 1) * ROW}px`;
    redraw(this.#boxes, [...callers, ...boxes].map((box, index) => this.#draw(box, index, scene)));
    redraw(
      this.#caption,
      this.#zoomed ? "Click a caller above to zoom out." : "Click a box to go to its costliest line, and again to zoom in.",
      deepest === callers.length + MAX_DEPTH && " Deeper calls show when you zoom in.",
    );
    if (isNewChoice) this.#scrollToSelection();
  }

  /** To the selected function's widest box, unless one of its boxes shows already. */
  #scrollToSelection(): void {
    const selected = [...this.#boxes.querySelectorAll<HTMLElement>("[data-selected]")];
    if (selected.some((box) => isInSight(this.#scroller, box))) return;
    scrollWithin(this.#scroller, selected.toSorted((a, b) => b.offsetWidth - a.offsetWidth)[0] ?? null);
  }

  #draw({ frame, depth, left, width }: Box, index: number, { recording, selected }: Scene): Child {
    const share = formatShare(recording.profile.shareOf(frame.time));
    const home = frame.guest ? `, ${homeOf(frame.guest, recording.mainFile)}` : "";
    const attributes = {
      class: "flame",
      style: `left:${left * 100}%;width:${width * 100}%;top:${depth * ROW}px`,
      title: `${frame.name}${home}\n${formatTime(frame.time)} with its callees, ${formatTime(frame.tiers.sum)} without`,
      tabindex: index === 0 ? 0 : -1,
      "data-key": `${depth} ${frame.guest?.key ?? frame.name} ${frame.parent?.name}`,
      "data-tier": frame.tiers.largest,
      "data-selected": frame.guest !== undefined && frame.guest === selected.guest,
      click: () => this.#click(frame),
    };
    return h("button", attributes, `${frame.name} `, h("small", {}, share));
  }

  #click(frame: StackFrame): void {
    const isCaller = this.#zoomed !== undefined && callersOf(this.#zoomed).includes(frame);
    if (isCaller || frame === this.#lastClicked) this.#zoomed = frame.parent && frame;
    this.#lastClicked = frame;
    const guest = frame.owner;
    if (guest) this.#choose({ kind: "function", guest, position: { file: guest.source.file, line: frame.lines.largest ?? 0 } });
    else if (this.#scene) this.update(this.#scene);
  }
}

/** Outermost first. */
function callersOf({ parent }: StackFrame): StackFrame[] {
  return parent ? [...callersOf(parent), parent] : [];
}

/** A box and all that can be seen beneath it, the costliest callee first. */
function layOut(box: Box, leastWidth: number, maxDepth: number): Box[] {
  const boxes = [box];
  if (box.depth === maxDepth) return boxes;
  let { left } = box;
  for (const frame of [...box.frame.children.values()].toSorted((a, b) => b.time - a.time)) {
    const width = (box.width * frame.time) / (box.frame.time || 1);
    if (width < leastWidth) break;
    boxes.push(...layOut({ frame, depth: box.depth + 1, left, width }, leastWidth, maxDepth));
    left += width;
  }
  return boxes;
}
