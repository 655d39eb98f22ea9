// What the program printed, or the end of it.

import { MAX_OUTPUT } from "../worker/protocol.ts";
import { h, hint, redraw } from "./dom.ts";

const MAX_LINES = 2000;

export class Output {
  readonly #box: HTMLElement;
  #text = "";
  #isCut = false;
  #error: string | undefined;
  #isStale = false;

  constructor(box: HTMLElement) {
    this.#box = box;
  }

  clear(): void {
    [this.#text, this.#isCut, this.#error, this.#isStale] = ["", false, undefined, true];
  }

  append(text: string, skips: boolean): void {
    const whole = skips ? text : this.#text + text;
    this.#text = whole.slice(-MAX_OUTPUT);
    this.#isCut ||= skips || whole.length > MAX_OUTPUT;
    this.#isStale ||= text !== "";
  }

  fail(message: string): void {
    [this.#error, this.#isStale] = [message.slice(0, MAX_OUTPUT), true];
  }

  update(): void {
    if (!this.#isStale) return;
    this.#isStale = false;
    const [box, lines] = [this.#box, this.#text.split("\n")];
    const follows = box.scrollTop + box.clientHeight >= box.scrollHeight - 24;
    redraw(
      box,
      (this.#isCut || lines.length > MAX_LINES) && hint("Earlier output is not shown."),
      h("pre", {}, lines.slice(-MAX_LINES).join("\n")),
      this.#error !== undefined && h("pre", { class: "failure", role: "alert" }, this.#error),
    );
    if (follows) box.scrollTop = box.scrollHeight;
  }
}
