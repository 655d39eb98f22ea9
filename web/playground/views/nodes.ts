// A function's node tree, line by line, with each node's specialization and cost.

import type { NodeState } from "../../lib/events.ts";
import type { Compilation, Lane } from "../model/types.ts";
import { formatCount, formatShare, homeOf, nameOf } from "../model/wording.ts";
import { arrowKeys, type Child, h, hint, redraw } from "./dom.ts";
import { type Item, Picker } from "./picker.ts";
import { type Choose, placeKey, type Scene, type View } from "./scene.ts";

const MAX_NODES = 1500;
const MAX_INDENT = 12;
const COSTS: Record<string, string> = { none: "free", uninitialized: "never ran" };

export class Nodes implements View {
  readonly #choose: Choose;
  readonly #function = new Picker("Function");
  readonly #when = new Picker("When");
  readonly #bar = h("div", { class: "bar" }, this.#function.element, this.#when.element);
  readonly #lines = arrowKeys(h("div", { class: "node-lines" }));
  readonly element = h("div", { class: "nodes" }, this.#bar, this.#lines);

  constructor(choose: Choose) {
    this.#choose = choose;
  }

  update(scene: Scene): void {
    const { lane, compilation, isExact } = scene.selected;
    this.#bar.hidden = !lane;
    if (!lane) return redraw(this.#lines, hint("Run a program to see how each of its nodes specialized."));
    const chosen = isExact ? compilation : undefined;
    const nodes = chosen?.nodes ?? lane.nodes;
    this.#function.show(labelOf(lane, scene), () => this.#laneItems(scene));
    this.#when.show(timeOf(chosen), () => this.#timeItems(lane, chosen));
    redraw(this.#lines, nodes ? this.#draw(nodes, scene) : hint("The engine reports a function’s nodes when it compiles it, and when the run ends."));
  }

  /** The hottest first. */
  #laneItems(scene: Scene): Item[] {
    const { lanes, profile } = scene.recording;
    const timeIn = ({ guest }: Lane) => profile.ownTimeOf(guest);
    const withNodes = [...lanes.values()].filter(({ nodes }) => nodes);
    return withNodes.toSorted((a, b) => timeIn(b) - timeIn(a)).map((lane) => ({
      label: labelOf(lane, scene),
      detail: timeIn(lane) > 0 && lane === lane.guest.lanes[0] ? formatShare(profile.shareOf(timeIn(lane))) : undefined,
      isChosen: lane === scene.selected.lane,
      choose: () => this.#choose({ kind: "lane", lane }),
    }));
  }

  #timeItems(lane: Lane, chosen: Compilation | undefined): Item[] {
    return [...lane.compilations, undefined].map((compilation) => ({
      label: timeOf(compilation),
      isChosen: compilation === chosen,
      choose: () => this.#choose(compilation ? { kind: "compilation", compilation } : { kind: "lane", lane }),
    }));
  }

  #draw(all: NodeState[], scene: Scene): Child {
    const nodes = all.slice(0, MAX_NODES);
    // A node is evaluated before the one that consumes it.
    const parentOf = ({ parent }: NodeState, index: number) => (parent !== undefined && parent > index ? nodes[parent] : undefined);
    const children = Map.groupBy(nodes, parentOf);
    const branch = (node: NodeState, depth: number): Child => {
      const below = children.get(node)?.map((child) => branch(child, depth + 1));
      return depth < MAX_INDENT ? h("li", {}, row(node), below && h("ul", {}, below)) : [h("li", {}, row(node)), below];
    };
    const lines = [...Map.groupBy(children.get(undefined) ?? [], ({ source }) => source.line)].toSorted(([a], [b]) => a - b);
    const cards = lines.map(([line, roots], index) => {
      const source = { file: roots[0]?.source.file ?? "", line };
      const text = scene.sources.textOf(source);
      const attributes = { tabindex: index === 0 ? 0 : -1, "data-key": `line ${line}`, click: () => this.#choose({ kind: "detail", position: source }) };
      const heading = h("button", attributes, h("b", {}, String(line)), h("code", {}, text?.trim() ?? source.file));
      return h("div", { class: "node-line", "data-place": placeKey(source), "data-selected": index === 0 }, heading, h("ul", {}, roots.map((root) => branch(root, 0))));
    });
    return [cards, all.length > MAX_NODES && hint(`Only ${formatCount(MAX_NODES)} of ${formatCount(all.length)} nodes are shown.`)];
  }
}

function labelOf({ target }: Lane, { recording }: Scene): string {
  return `${nameOf(target)}, ${homeOf(target, recording.mainFile)}`;
}

function timeOf(compilation: Compilation | undefined): string {
  return compilation ? `at compilation #${compilation.number}` : "at the end";
}

/** A class is the node's kind followed by its specializations. */
function row({ node, class: name, specializations, cost }: NodeState): Child {
  return h(
    "div",
    { class: "node", "data-cost": cost },
    h("code", {}, name.slice(0, node.length), specializations.map((it) => h("em", {}, it))),
    h("span", { class: "cost" }, Object.hasOwn(COSTS, cost) ? COSTS[cost] : cost),
  );
}
