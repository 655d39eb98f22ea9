// Builds elements. Strings only ever become text nodes and attribute values, never markup.

import type { Phrase } from "../model/wording.ts";

export type Child = Node | string | false | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

function nodesOf(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodesOf(child) : child || []));
}

/** A function is a listener for the event that its key names. */
function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes = {}, ...children: Child[]) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element as E;
}

export function phrase(parts: Phrase): Child[] {
  return parts.map((part) => (typeof part === "string" ? part : h("code", {}, part.code)));
}

export function hint(...children: Child[]): HTMLElement {
  return h("p", { class: "hint" }, children);
}

/** Replaces an element's children. The focus moves to the new element with the same `data-key`. */
export function redraw(parent: Element, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.getAttribute("data-key") : null;
  parent.replaceChildren(...nodesOf(children));
  if (focused) parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

/** Leaves a list alone if it is unchanged, since it may be open. */
export function setOptions(select: HTMLSelectElement, options: [value: string, label: string][], chosen: string): void {
  const isSame = (option: HTMLOptionElement, index: number) =>
    option.value === options[index]?.[0] && option.textContent === options[index][1];
  if (select.length !== options.length || ![...select.options].every(isSame)) {
    select.replaceChildren(...options.map(([value, label]) => h("option", { value }, label)));
  }
  select.value = chosen;
}

/** Whether an element's start shows in a box. */
export function isInSight(box: Element, element: Element): boolean {
  const [outer, inner] = [box.getBoundingClientRect(), element.getBoundingClientRect()];
  const [x, y] = [inner.left + Math.min(inner.width / 2, 60), inner.top + Math.min(inner.height / 2, 30)];
  const fillsBox = inner.top <= outer.top && inner.bottom >= outer.bottom;
  return x >= outer.left && x <= outer.right && (fillsBox || (y >= outer.top && y <= outer.bottom));
}

/** Scrolls one box and those in it, and not the page, until an element shows. */
export function scrollWithin(box: Element, element: Element | null): void {
  if (!element) return;
  for (let parent = element.parentElement; parent && box.contains(parent); parent = parent.parentElement) {
    const [outer, inner] = [parent.getBoundingClientRect(), element.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      parent.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
    }
    if (inner.left < outer.left || inner.right > outer.right) {
      parent.scrollLeft += inner.left - outer.left - Math.max(0, (outer.width - inner.width) / 2);
    }
  }
}

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity };

/** Lets the arrow keys move among a container's buttons, of which only one should be a tab stop. */
export function arrowKeys<E extends HTMLElement>(container: E, onMove?: (button: HTMLElement) => void): E {
  container.addEventListener("keydown", (event) => {
    const [step, buttons] = [STEPS[event.key], [...container.querySelectorAll<HTMLElement>("button")]];
    const index = buttons.findIndex((button) => button === event.target);
    const next = buttons[Math.max(0, Math.min(buttons.length - 1, index + (step ?? 0)))];
    if (!step || index < 0 || !next) return;
    event.preventDefault();
    for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
    next.focus();
    onMove?.(next);
  });
  return container;
}
