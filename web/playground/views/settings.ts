// The form of engine options.

import { type Control, GROUPS, MAX_NUMBER, type Settings, type Value } from "../state/settings.ts";
import { h } from "./dom.ts";

interface Field {
  control: Control;
  row: HTMLElement;
  input: HTMLInputElement | HTMLSelectElement;
}

export class SettingsForm {
  readonly #fields: Field[] = [];
  readonly #counter: HTMLElement;
  readonly #onChange: () => void;
  #settings: Settings = {};

  /** `counter` shows how many options differ from their defaults. */
  constructor(element: HTMLElement, counter: HTMLElement, onChange: () => void) {
    [this.#counter, this.#onChange] = [counter, onChange];
    const groups = Object.entries(GROUPS).map(([title, controls]) =>
      h("fieldset", {}, h("legend", {}, title), controls.map((control) => this.#add(control))),
    );
    const reset = () => {
      const wasChanged = Object.keys(this.#settings).length > 0;
      this.settings = {};
      if (wasChanged) onChange();
    };
    element.append(...groups, h("footer", {}, "Changes apply from the next run.", h("button", { click: reset }, "Restore defaults")));
  }

  get settings(): Settings {
    return this.#settings;
  }

  set settings(settings: Settings) {
    for (const { control, input } of this.#fields) {
      const value = settings[control.key] ?? control.initial;
      if (typeof value === "boolean") (input as HTMLInputElement).checked = value;
      else input.value = String(value);
    }
    this.#adopt(settings);
  }

  /** Leaves the fields' values alone, since the user may be typing in one. */
  #adopt(settings: Settings): void {
    this.#settings = settings;
    for (const { control, row } of this.#fields) {
      row.hidden = control.inliners?.includes(String(settings.inliningPolicy ?? "tree")) === false;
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
    const flag = `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const field = { control, input, row: h("label", { title: `${flag}, by default ${initial}` }, h("span", {}, label), input) };
    input.addEventListener("input", () => this.#take(field));
    input.addEventListener("change", () => input.reportValidity());
    this.#fields.push(field);
    return field.row;
  }

  /** Takes a value as it is typed, so that a reload loses none. While it is wrong, the last good one stays in force. */
  #take({ control, input }: Field): void {
    if (!input.validity.valid) return;
    let value: Value = input.value;
    if (input instanceof HTMLInputElement) value = input.type === "checkbox" ? input.checked : input.valueAsNumber;
    const { [control.key]: _, ...others } = this.#settings;
    this.#adopt(value === control.initial ? others : { ...others, [control.key]: value });
    this.#onChange();
  }
}
