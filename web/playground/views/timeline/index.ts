// The timeline: throughput, lanes and axis on one scale, with the story beneath.

import { timeScale } from "../../model/time-scale.ts";
import { arrowKeys, h, hint, redraw, scrollWithin } from "../dom.ts";
import type { Choose, Scene, View } from "../scene.ts";
import { glyph } from "./glyphs.ts";
import { axisRow, throughputRow } from "./graph.ts";
import { laneRows } from "./lanes.ts";
import { Story } from "./story.ts";
import { Viewport } from "./viewport.ts";

const ZOOM_STEP = 4;
const MAX_ZOOM = ZOOM_STEP ** 7;

export class Timeline implements View {
  readonly element: HTMLElement;
  readonly #choose: Choose;
  readonly #story: Story;
  readonly #redraw = () => this.#scene && this.update(this.#scene);
  readonly #stretch = h("input", { type: "checkbox", checked: true, change: this.#redraw });
  readonly #routine = h("input", { type: "checkbox", change: this.#redraw });
  readonly #pan = h("input", { type: "range", class: "pan", "aria-label": "Pan", max: 1, step: "any", input: this.#redraw });
  readonly #zoomOut = h("button", { class: "quiet", "aria-label": "Zoom out", click: () => this.#zoomBy(1 / ZOOM_STEP) }, "−");
  readonly #zoomIn = h("button", { class: "quiet", "aria-label": "Zoom in", click: () => this.#zoomBy(ZOOM_STEP) }, "+");
  readonly #shortfall = h("p", { class: "shortfall", role: "status" });
  readonly #graph = h("div", { class: "graph" });
  readonly #lanes = arrowKeys(h("div", { class: "lanes" }));
  readonly #axis = h("div");
  /** An empty track, by which to measure the others. */
  readonly #ruler = h("div", { class: "track" });
  #scene: Scene | undefined;
  #zoom = 1;

  constructor(element: HTMLElement, choose: Choose) {
    [this.element, this.#choose, this.#story] = [element, choose, new Story(choose)];
    const tools = h(
      "div",
      { class: "tools" },
      h("label", { title: "Widen the short gaps between events, and narrow the long ones" }, this.#stretch, "Stretch time"),
      h("label", { title: "Also mark the exits that keep the code, such as a loop's end" }, this.#routine, "All exits"),
      h("span", { class: "steppers" }, this.#zoomOut, this.#zoomIn),
    );
    const ruler = h("div", { class: "lane ruler" }, h("div"), this.#ruler);
    element.querySelector("header")?.append(tools);
    const chart = h("div", { class: "chart" }, ruler, this.#graph, this.#lanes, this.#axis, this.#pan, legend());
    element.append(this.#shortfall, chart, this.#story.element);
    const observer = new ResizeObserver(() => requestAnimationFrame(this.#redraw));
    observer.observe(this.#ruler);
    observer.observe(this.#graph);
  }

  update(scene: Scene): void {
    const { recording } = scene;
    const isNewChoice = scene.revision !== this.#scene?.revision || scene.selected.moment !== this.#scene.selected.moment;
    if (recording !== this.#scene?.recording) this.#zoom = 1;
    this.#scene = scene;
    const scale = timeScale(recording, this.#stretch.checked);
    const view = () => new Viewport(scale, this.#ruler.clientWidth, this.#zoom, this.#pan.valueAsNumber);
    if (isNewChoice && scene.selected.moment && !view().shows(view().x(scene.selected.moment.time))) this.#centre(scale(scene.selected.moment.time));
    const [viewport, showsRoutine, isEmpty] = [view(), this.#routine.checked, recording.eventCount === 0];

    const invitation = hint(scene.isLive ? "Starting…" : "Press Run, and each function gets a lane here: interpreted at first, compiled once it is hot.");
    this.#shortfall.hidden = !scene.shortfall;
    redraw(this.#shortfall, scene.shortfall && [h("strong", {}, "Partial. "), scene.shortfall]);
    this.#graph.hidden = isEmpty;
    redraw(this.#graph, !isEmpty && throughputRow(recording.progress, viewport, this.#graph.clientHeight));
    redraw(this.#lanes, isEmpty ? invitation : laneRows({ scene, choose: this.#choose, viewport, showsRoutine }));
    redraw(this.#axis, !isEmpty && axisRow(viewport));
    this.#lanes.querySelector("button")?.setAttribute("tabindex", "0");
    if (isNewChoice) scrollWithin(this.#lanes, this.#lanes.querySelector(".lane[data-selected]"));
    this.#story.update(scene, showsRoutine);
    this.#pan.hidden = this.#zoom === 1;
    this.#zoomOut.ariaDisabled = String(this.#zoom === 1);
    this.#zoomIn.ariaDisabled = String(isEmpty || this.#zoom === MAX_ZOOM);
  }

  /** Keeps the chosen moment in the middle. */
  #zoomBy(factor: number): void {
    if (!this.#scene || this.#scene.recording.eventCount === 0) return;
    const { recording } = this.#scene;
    const { moment } = this.#scene.selected;
    const middle = this.#pan.valueAsNumber * (1 - 1 / this.#zoom) + 0.5 / this.#zoom;
    this.#zoom = Math.max(1, Math.min(MAX_ZOOM, this.#zoom * factor));
    this.#centre(moment ? timeScale(recording, this.#stretch.checked)(moment.time) : middle);
    this.#redraw();
  }

  #centre(place: number): void {
    if (this.#zoom > 1) this.#pan.valueAsNumber = (place - 0.5 / this.#zoom) / (1 - 1 / this.#zoom);
  }
}

function legend(): HTMLElement {
  const tiers = ["interpreted", "queued", "compiled", "inlined"].map((tier) => h("li", {}, h("i", { class: `span ${tier}` }), tier));
  const marks = (["invalidation", "exit", "split"] as const).map((kind) => h("li", {}, glyph(kind), kind));
  return h("ul", { class: "legend", "aria-hidden": true }, tiers, marks);
}
