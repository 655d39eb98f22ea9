// Each function's totals, in a table that sorts by any column.

import type { GuestFunction } from "../../model/types.ts";
import { formatCount, homeOf, suffixOf } from "../../model/wording.ts";
import { arrowKeys, type Child, h, hint, redraw } from "../dom.ts";
import type { Choose, Scene, View } from "../scene.ts";
import { CALLS, type Column, COLUMNS, MOSTLY, NAME, OWN_TIME, tierBar } from "./columns.ts";

const ROWS_AT_ONCE = 150;

export class ProfileTable implements View {
  readonly element = h("div", { class: "profile-table" });
  readonly #choose: Choose;
  #column = OWN_TIME;
  #isDescending = true;
  #limit = ROWS_AT_ONCE;
  #scene: Scene | undefined;

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene): void {
    const { recording, selected } = scene;
    if (recording !== this.#scene?.recording) this.#limit = ROWS_AT_ONCE;
    this.#scene = scene;
    const columns = COLUMNS.filter(({ needsProfile }) => !needsProfile || recording.profile.tiers.sum > 0);
    const order = columns.includes(this.#column) ? this.#column : CALLS;
    const all = this.#sorted(order, scene);
    if (all.length === 0) return redraw(this.element);
    const shown = all.filter((guest, index) => index < this.#limit || guest === selected.guest);
    const showMore = () => {
      this.#limit += ROWS_AT_ONCE;
      this.update(scene);
    };
    redraw(
      this.element,
      h(
        "table",
        { "aria-label": "Profile" },
        h("thead", {}, h("tr", {}, columns.map((column) => this.#heading(column, order, scene)))),
        arrowKeys(h("tbody", {}, shown.map((guest, index) => this.#row(guest, index === 0, columns, scene)))),
      ),
      shown.length < all.length &&
        h("button", { class: "more", "data-key": "more", click: showMore }, `Show more of the other ${formatCount(all.length - shown.length)} functions`),
      scene.isLive && hint("Counts of calls and nodes arrive when the run ends."),
    );
  }

  #sorted(order: Column, { recording }: Scene): GuestFunction[] {
    const keyed = recording.functions.all.map((guest) => ({ guest, key: order.value(guest, recording) ?? -1 }));
    const sign = this.#isDescending ? -1 : 1;
    return keyed.toSorted((a, b) => sign * compareKeys(a.key, b.key)).map(({ guest }) => guest);
  }

  #heading(column: Column, order: Column, scene: Scene): Child {
    const click = () => {
      this.#isDescending = column === order ? !this.#isDescending : column !== NAME;
      this.#column = column;
      this.update(scene);
    };
    const direction = this.#isDescending ? "descending" : "ascending";
    const button = h("button", { title: column.meaning, "data-key": column.title, click }, column.title);
    return h("th", { scope: "col", "aria-sort": column === order ? direction : undefined, class: column === MOSTLY && "mostly" }, button);
  }

  #row(guest: GuestFunction, isTabStop: boolean, columns: Column[], { recording, selected }: Scene): Child {
    const attributes = { tabindex: isTabStop ? 0 : -1, "data-key": guest.key, title: `${guest.name}, ${homeOf(guest, recording.mainFile)}` };
    const name = h("button", attributes, h("code", {}, guest.name), h("small", {}, suffixOf(guest, recording.mainFile)));
    const cells = columns.slice(1).map((column) => {
      const { value, draw = formatCount } = column;
      const it = value(guest, recording) ?? "–";
      if (column === MOSTLY) return h("td", { class: "mostly" }, tierBar(guest, recording), String(it));
      return h("td", { class: it === 0 && "zero" }, typeof it === "string" ? it : draw(it, guest, recording));
    });
    const click = () => this.#choose({ kind: "function", guest });
    return h("tr", { "data-selected": guest === selected.guest, click }, h("th", { scope: "row" }, name), cells);
  }
}

function compareKeys(a: string | number, b: string | number): number {
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}
