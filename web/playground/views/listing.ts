// A compilation's IR or code, in runs of rows beside the source lines that they come from.

import type { ListingEvent, Position } from "../../lib/events.ts";
import { formatCount, placeOf, plural } from "../model/wording.ts";
import { arrowKeys, type Child, h, hint, redraw } from "./dom.ts";
import { type Choose, hostNote, noCompilation, placeKey, type Scene, type View } from "./scene.ts";

const ROWS_AT_ONCE = 1500;
const HUES = 6;
/** A longer prologue is folded away. */
const MAX_PROLOGUE_ROWS = 8;
/** A comment or a guard's exit; a control word; a number. */
const TOKENS = /( ;;.*| else .*)|\b(guard(?: not)?|exit|allocate|call|helper|poll|jump|branch|return|loop|block|if|end|br_if|br)\b|(?<![\w.])(-?\d[\w.]*)/g;

export class Listing implements View {
  readonly #choose: Choose;
  readonly #bar = h("div", { class: "bar" });
  readonly #rows = arrowKeys(h("div", { class: "rows" }));
  readonly element = h("div", { class: "listing" }, this.#bar, this.#rows);
  readonly #stages: Record<string, string>;
  #stage: string;
  #shown: ListingEvent | undefined;
  /** The choice and the sources that the rows were drawn for. */
  #drawnFor = "";
  #limit = ROWS_AT_ONCE;
  /** By line, in order of appearance. */
  #hues = new Map<number, number>();

  /** `stages` labels those on offer. The last is shown first. */
  constructor(choose: Choose, stages: Record<string, string>) {
    [this.#choose, this.#stages, this.#stage] = [choose, stages, Object.keys(stages).at(-1) ?? ""];
  }

  update(scene: Scene): void {
    const { compilation, guest } = scene.selected;
    const listing = compilation?.listings.get(this.#stage);
    const limit = Math.max(listing === this.#shown ? this.#limit : 0, rowsToReach(listing, scene.selected.position));
    const drawnFor = `${scene.sources.revision} ${guest?.key} ${limit}`;
    if (listing && listing === this.#shown && drawnFor === this.#drawnFor) return;
    [this.#shown, this.#drawnFor, this.#limit, this.#bar.hidden] = [listing, drawnFor, limit, !listing];
    if (!listing) return redraw(this.#rows, hint(whyMissing(scene)));
    const rows = listing.text.trimEnd().split("\n");
    const switches = Object.entries(this.#stages).map(([stage, label]) => {
      const click = () => {
        this.#stage = stage;
        this.update(scene);
      };
      return h("button", { "aria-pressed": stage === this.#stage, "data-key": stage, click }, label);
    });
    const links = listing.sources.length > 0 ? "Click a run of rows, or a line in the editor, to find the other." : "These rows name no source lines.";
    const note = guest && compilation && guest !== compilation.lane.guest ? hostNote(guest, compilation) : links;
    redraw(this.#bar, switches.length > 1 && h("span", { class: "switch" }, switches), h("span", {}, `${plural(rows.length, "row")}. ${note}`));
    this.#draw(listing, rows, scene);
  }

  #draw(listing: ListingEvent, rows: string[], scene: Scene): void {
    const end = Math.min(rows.length, this.#limit);
    const runs = [{ row: 0, source: undefined }, ...listing.sources].filter(({ row }) => row < end).slice(0, end + 1);
    const lines = new Set(runs.flatMap(({ source }) => source?.line ?? []));
    this.#hues = new Map([...lines].map((line, index) => [line, index % HUES]));
    const showMore = () => {
      this.#limit += ROWS_AT_ONCE;
      this.#draw(listing, rows, scene);
    };
    redraw(
      this.#rows,
      runs.map(({ row, source }, index) => this.#run(rows.slice(row, runs[index + 1]?.row ?? end), row, source, scene)),
      end < rows.length && h("button", { class: "more", tabindex: -1, "data-key": "more", click: showMore }, `Show more of the other ${formatCount(rows.length - end)} rows`),
    );
    this.#rows.querySelector("button")?.setAttribute("tabindex", "0");
  }

  #run(rows: string[], first: number, source: Position | undefined, scene: Scene): Child {
    if (rows.length === 0) return undefined;
    const code = h("pre", {}, highlight(rows.join("\n")));
    if (!source) {
      const run = h("div", { class: "run" }, h("span"), code);
      const isFolded = first === 0 && rows.length > MAX_PROLOGUE_ROWS && this.#hues.size > 0;
      return isFolded ? h("details", { class: "prologue" }, h("summary", {}, `Prologue, ${plural(rows.length, "row")}`), run) : run;
    }
    const text = scene.sources.textOf(source);
    const label = h(
      "button",
      { tabindex: -1, "data-key": `row ${first}`, "aria-label": placeOf(source, scene.recording.mainFile) },
      h("b", {}, String(source.line)),
      h("code", {}, text?.trim() ?? source.file),
    );
    const attributes = {
      class: "run linked",
      "data-hue": this.#hues.get(source.line),
      "data-place": placeKey(source),
      "data-selected": scene.recording.functions.at(source) === scene.selected.guest,
      click: () => this.#choose({ kind: "detail", position: source }),
    };
    return h("div", attributes, label, code);
  }
}

/** How many rows to draw, so that the first of this line's is among them. */
function rowsToReach(listing: ListingEvent | undefined, position: Position | undefined): number {
  const first = position && listing?.sources.find(({ source }) => source?.file === position.file && source.line === position.line);
  return ROWS_AT_ONCE * (1 + Math.floor((first?.row ?? 0) / ROWS_AT_ONCE));
}

function whyMissing(scene: Scene): string {
  const { compilation } = scene.selected;
  if (scene.origin === "comparison") return "Compare writes no listings, which would disturb its times. Press Run to get them.";
  if (!compilation) return noCompilation(scene, "what the compiler made of it");
  if (!compilation.done) return scene.isLive && !compilation.end ? "This compilation is under way." : "This compilation gave no code.";
  return scene.origin === "file" ? "This run has no listings. To get them in an events file, add --event-listings." : "Its listings were left out.";
}

function highlight(text: string): Child[] {
  const parts: Child[] = [];
  let done = 0;
  for (const { 0: token, 1: aside, 2: word, index } of text.matchAll(TOKENS)) {
    parts.push(text.slice(done, index), h("span", { class: aside ? "token-comment" : word ? "token-keyword" : "token-number" }, token));
    done = index + token.length;
  }
  return [...parts, text.slice(done)];
}
