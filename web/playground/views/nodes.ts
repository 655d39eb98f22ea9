// A function's node tree, line by line, with each node's specialization and cost.

import type { NodeState } from "../../lib/events.ts";
import type { Lane } from "../model/types.ts";
import { formatCount, nameOf, placeOf } from "../model/wording.ts";
import { arrowKeys, type Child, h, hint, redraw, setOptions } from "./dom.ts";
import type { Actions, Scene, View } from "./scene.ts";

const MAX_NODES = 1500;
const MAX_FUNCTIONS = 500;
const MAX_INDENT = 12;
const COSTS: Record<string, string> = { none: "free", uninitialized: "never ran" };

export class Nodes implements View {
  readonly #actions: Actions;
  readonly #function = h("select", { "aria-label": "Function", change: () => this.#choose() });
  readonly #when = h("select", { "aria-label": "When", change: () => this.#scene && this.update(this.#scene) });
  readonly #bar = h("div", { class: "bar" }, this.#function, this.#when);
  readonly #lines = arrowKeys(h("div", { class: "node-lines" }));
  readonly element = h("div", { class: "nodes" }, this.#bar, this.#lines);
  #scene: Scene | undefined;
  #lane: Lane | undefined;

  constructor(actions: Actions) {
    this.#actions = actions;
  }

  update(scene: Scene): void {
    const { recording } = scene;
    const lanes = [...recording.lanes.values()].filter(({ nodes }) => nodes).slice(0, MAX_FUNCTIONS);
    const follows = recording !== this.#scene?.recording || (scene.isChosen && scene.compilation !== this.#scene.compilation);
    const compilation = scene.isChosen ? scene.compilation : undefined;
    this.#scene = scene;
    if (follows) this.#lane = compilation?.lane;
    const lane = this.#lane ?? lanes.reduce<Lane | undefined>((worst, it) => (worst && trouble(worst) >= trouble(it) ? worst : it), undefined);
    this.#bar.hidden = !lane?.nodes;
    if (!lane?.nodes) return redraw(this.#lines, hint("Run a program to see how each of its nodes specialized."));

    const label = ({ target }: Lane) => `${nameOf(target)}, ${placeOf(target.source, recording.mainFile)}`;
    setOptions(this.#function, [...new Set([...lanes, lane])].map((it) => [String(it.target.id), label(it)]), String(lane.target.id));
    const chosen = follows ? compilation : lane.compilations[Number(this.#when.value) - 1];
    const times = [...new Set([...lane.compilations.slice(0, MAX_FUNCTIONS), ...(chosen ? [chosen] : [])])];
    const options = times.map(({ number }): [string, string] => [String(number), `at compilation #${number}`]);
    setOptions(this.#when, [...options, ["0", "at the end"]], String(chosen?.number ?? 0));
    redraw(this.#lines, this.#draw(chosen?.nodes ?? lane.nodes, scene));
  }

  #choose(): void {
    this.#lane = this.#scene?.recording.lanes.get(Number(this.#function.value));
    this.#when.value = "0";
    if (this.#scene) this.update(this.#scene);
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
      const text = scene.textOf(source);
      const attributes = { tabindex: index === 0 ? 0 : -1, "data-key": `line ${line}`, click: () => this.#actions.reveal(source) };
      const heading = h("button", attributes, h("b", {}, String(line)), h("code", {}, text?.trim() ?? source.file));
      return h("div", { class: "node-line", "data-line": text === undefined ? undefined : line }, heading, h("ul", {}, roots.map((root) => branch(root, 0))));
    });
    return [cards, all.length > MAX_NODES && hint(`Only ${formatCount(MAX_NODES)} of ${formatCount(all.length)} nodes are shown.`)];
  }
}

/** Until the user chooses, the function shown is the one whose nodes cost most, or else the most compiled. */
function trouble({ nodes = [], compilations }: Lane): number {
  const count = (cost: string) => nodes.filter((node) => node.cost === cost).length;
  return 10 * count("megamorphic") + count("polymorphic") + Math.min(compilations.length, 9) / 10;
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
