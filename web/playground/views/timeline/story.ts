// The run's moments as sentences, a page at a time, and the details of the chosen one.

import type { Moment } from "../../model/types.ts";
import { describeMoment, formatCount, formatTime, placeOf, plural } from "../../model/wording.ts";
import { arrowKeys, type Child, h, hint, phrase, redraw, scrollWithin } from "../dom.ts";
import type { Choose, Scene } from "../scene.ts";
import { glyph, kindOf } from "./glyphs.ts";

const PAGE = 100;
const MAX_FRAMES = 12;

export class Story {
  readonly #choose: Choose;
  readonly #list = arrowKeys(h("ol", { class: "moments", "aria-label": "What happened" }));
  readonly #pager = h("div", { class: "pager" });
  readonly #details = h("div", { class: "details", role: "group", "aria-label": "Details" });
  readonly element = h("div", { class: "story" }, h("div", { class: "story-list" }, this.#list, this.#pager), this.#details);
  #page = 0;
  #chosen: Moment | undefined;

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene, showsRoutine: boolean): void {
    const moments = showsRoutine ? scene.recording.moments : scene.recording.notable;
    const isNewChoice = scene.selected.moment !== this.#chosen;
    this.#chosen = scene.selected.moment;
    if (isNewChoice && scene.selected.moment) this.#page = Math.floor(moments.indexOf(scene.selected.moment) / PAGE);
    this.#page = Math.max(0, Math.min(this.#page, Math.ceil(moments.length / PAGE) - 1));
    const first = this.#page * PAGE;
    const page = moments.slice(first, first + PAGE);
    const stop = page.find((moment) => moment === scene.selected.moment) ?? page[0];
    redraw(this.#list, page.map((moment) => this.#item(moment, scene, moment === stop)));

    const turn = (label: string, step: number, disabled: boolean) => {
      const click = () => {
        this.#page += step;
        this.update(scene, showsRoutine);
        this.#list.scrollTop = 0;
      };
      return h("button", { class: "quiet", "data-key": label, disabled, click }, label);
    };
    const range = `${formatCount(first + 1)}–${formatCount(first + page.length)} of ${formatCount(moments.length)}`;
    redraw(this.#pager, moments.length > PAGE && [turn("Earlier", -1, first === 0), range, turn("Later", 1, first + PAGE >= moments.length)]);
    redraw(this.#details, scene.selected.moment ? this.#describe(scene.selected.moment, scene) : hint("Choose an event to see its details."));
    this.element.hidden = moments.length === 0;
    if (isNewChoice) scrollWithin(this.#list, this.#list.querySelector("[aria-current=true]"));
  }

  #item(moment: Moment, scene: Scene, isTabStop: boolean): Child {
    const attributes = {
      "aria-current": moment === scene.selected.moment,
      "data-key": String(moment.time),
      tabindex: isTabStop ? 0 : -1,
      click: () => this.#choose({ kind: "moment", moment }),
    };
    const sentence = h("span", {}, phrase(describeMoment(moment, scene.recording.mainFile)));
    return h("li", {}, h("button", attributes, h("time", {}, formatTime(moment.time)), glyph(kindOf(moment)), sentence));
  }

  #describe({ event, exit, compilation, time }: Moment, scene: Scene): Child {
    const rows: [string, Child][] = [];
    const { mainFile } = scene.recording;
    if (exit) {
      const frames = exit.frames.slice(-MAX_FRAMES).map(({ function: name, source }, index) => {
        const attributes = { class: "chip", "data-key": `frame ${index}`, click: () => this.#choose({ kind: "detail", position: source }) };
        return h("button", attributes, h("code", {}, name), ` ${placeOf(source, mainFile)}`);
      });
      const omitted = exit.frames.length > MAX_FRAMES && `${formatCount(exit.frames.length - MAX_FRAMES)} more, then`;
      rows.push(exit.guard ? ["Guard", exit.guard] : ["Reason", `${exit.reason}; the code is kept`]);
      rows.push(["Failed on", exit.value && h("code", { class: "value" }, exit.value)]);
      rows.push(["Frames rebuilt", h("span", { class: "frames" }, omitted, frames)]);
    } else if ("cause" in event) {
      const { cause } = event;
      const text = "source" in cause && cause.source && scene.sources.textOf(cause.source)?.trim();
      rows.push(["Cause", cause.kind === "assumption broken" ? "a write to a supposed constant" : `${cause.kind}: ${event.reason}`]);
      rows.push(["Source", text && h("code", {}, text)]);
      rows.push(["Dropped", compilation && `compilation #${compilation.number}, ${formatTime(time - compilation.time)} old`]);
    } else if (event.event === "opt done") {
      const removed = event.removedAllocations.map((source) => placeOf(source, mainFile));
      rows.push(["Took", formatTime(event.graphTime + event.codeTime)]);
      rows.push(["Size", `${plural(event.size.nodes, "node")} → ${formatCount(event.graphNodes)} of IR → ${plural(event.codeSize, "byte")}`]);
      rows.push(["Calls", `${event.inlinedCalls} inlined, ${event.dispatchedCalls} not`]);
      rows.push(["Allocations", removed.length > 0 && `removed from ${removed.join(", ")}`]);
    } else if (event.event === "split") {
      rows.push(["Split", "This call now has a private copy of its callee, which specializes to this caller alone."]);
      rows.push(["Source", h("code", {}, scene.sources.textOf(event.site)?.trim() ?? placeOf(event.site, mainFile))]);
    } else {
      rows.push(["Reason", event.event === "opt deferred" ? `the timed policy allows ${formatTime(event.limit)}` : event.reason]);
    }
    return h("dl", {}, rows.map(([term, value]) => value && [h("dt", {}, term), h("dd", {}, value)]));
  }
}
