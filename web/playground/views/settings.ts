// The form of engine options.

import { type Control, flagOf, GROUPS, MAX_NUMBER, type Settings, type Value, valueOf } from "../state/settings.ts";
import { formatCount } from "../model/wording.ts";
import { h } from "./dom.ts";

interface Field {
  control: Control;
  row: HTMLElement;
  input: HTMLInputElement | HTMLSelectElement;
}

export class SettingsForm {
  readonly #fields: Field[] = [];
  readonly #element: HTMLElement;
  readonly #counter: HTMLElement;
  readonly #onChange: () => void;
  #settings: Settings = {};

  /** `counter` shows how many options differ from their defaults. */
  constructor(element: HTMLElement, counter: HTMLElement, onChange: () => void) {
    [this.#element, this.#counter, this.#onChange] = [element, counter, onChange];
    const groups = Object.entries(GROUPS).map(([title, controls]) =>
      h("fieldset", {}, h("legend", {}, title), controls.map((control) => this.#add(control))),
    );
    const reset = () => {
      const wasChanged = Object.keys(this.#settings).length > 0;
      this.settings = {};
      if (wasChanged) onChange();
    };
    const close = h("button", { class: "quiet", "aria-label": "Close settings", click: () => element.hidePopover() }, "×");
    element.append(h("header", {}, h("h2", {}, "Settings"), close), ...groups, h("footer", {}, "Changes apply from the next run.", h("button", { click: reset }, "Restore defaults")));
  }

  get settings(): Settings {
    return this.#settings;
  }

  set settings(settings: Settings) {
    for (const field of this.#fields) showValue(field, settings);
    this.#adopt(settings);
  }

  /** Says whether every field holds the value in force. If not, it opens the form on the first that does not. */
  check(): boolean {
    const invalid = this.#fields.find(({ input }) => !input.validity.valid);
    if (!invalid) return true;
    this.#element.togglePopover(true);
    invalid.input.focus();
    return false;
  }

  /** Leaves the fields' values alone, since the user may be typing in one. */
  #adopt(settings: Settings): void {
    this.#settings = settings;
    for (const field of this.#fields) {
      const { control, row } = field;
      row.hidden = control.inliners?.includes(String(settings.inliningPolicy ?? "tree")) === false;
      // A field that is out of sight could not be mended.
      if (row.hidden) showValue(field, settings);
      row.classList.toggle("changed", control.key in settings);
    }
    const count = Object.keys(settings).length;
    this.#counter.textContent = count > 0 ? String(count) : "";
  }

  #add(control: Control): HTMLElement {
    const { key, label, initial, choices, isReal } = control;
    const number = { type: "number", required: true, min: 0, max: MAX_NUMBER, step: isReal ? "any" : 1 };
    const input = choices
      ? h("select", {}, choices.map((choice) => h("option", {}, choice)))
      : h("input", typeof initial === "boolean" ? { type: "checkbox" } : number);
    input.name = key;
    const rule = `Nothing runs until this is a ${isReal ? "" : "whole "}number from 0 to ${formatCount(MAX_NUMBER)}.`;
    const row = h("label", { title: `${flagOf(control)}, by default ${initial}` }, h("span", {}, label), input);
    const field = { control, input, row };
    if (typeof initial === "number") row.dataset.rule = rule;
    input.addEventListener("input", () => this.#take(field));
    this.#fields.push(field);
    return field.row;
  }

  /** Takes a value as it is typed, so that a reload loses none. A wrong one is not saved. */
  #take({ control, input }: Field): void {
    if (!input.validity.valid) return;
    let value: Value = input.value;
    if (input instanceof HTMLInputElement) value = input.type === "checkbox" ? input.checked : input.valueAsNumber;
    const { [control.key]: _, ...others } = this.#settings;
    this.#adopt(value === control.initial ? others : { ...others, [control.key]: value });
    this.#onChange();
  }
}

function showValue({ control, input }: Field, settings: Settings): void {
  const value = valueOf(control, settings);
  if (typeof value === "boolean") (input as HTMLInputElement).checked = value;
  else input.value = String(value);
}
