// Draws a compilation's inlining tree: a card for each call.

import { hierarchy } from "d3-hierarchy";
import type { Position, Target } from "../../lib/events.ts";
import type { ComparedCall } from "../model/tree-diff.ts";
import type { Compilation, GuestFunction } from "../model/types.ts";
import { verdictOf } from "../model/verdicts.ts";
import { formatCount, formatReal, formatRough, nameOf, placeOf, plural } from "../model/wording.ts";
import { type Control, CONTROLS, flagOf } from "../state/settings.ts";
import { arrowKeys, type Child, h, hint, svg } from "./dom.ts";
import { type Choose, placeKey, type Scene } from "./scene.ts";
import { layOut } from "./tree-layout.ts";

const MAX_CARDS = 400;
/** A refusal may take a line more, for its advice. */
const [CARD_HEIGHT, REFUSAL_HEIGHT] = [74, 90];

export interface TreeContext {
  scene: Scene;
  choose: Choose;
  /** In pixels. */
  room: number;
}

interface Card {
  kind: "root" | "inlined" | "refused" | "gone";
  source: Position;
  isSelected: boolean;
  title: string;
  content: Child;
}

type Branch = ComparedCall | { children: ComparedCall[] };

export function drawTree(compilation: Compilation, calls: ComparedCall[], { scene, choose, room }: TreeContext): Child {
  // d3 asks for children level by level, so it is the deepest calls that are left out.
  let [budget, isCut] = [MAX_CARDS, false];
  const root = hierarchy<Branch>({ children: calls }, ({ children }) => {
    const kept = children.slice(0, budget);
    budget -= kept.length;
    isCut ||= kept.length < children.length;
    return kept;
  });
  const hasRefusal = root.leaves().some(({ data }) => "call" in data && data.call.decision.event === "inline failed");
  const cardHeight = hasRefusal ? REFUSAL_HEIGHT : CARD_HEIGHT;
  const { cards: placed, width, height } = layOut(root, room, cardHeight);
  const cards = placed.map((place) => ({ place, ...("call" in place.data ? callCard(place.data, compilation, scene) : rootCard(compilation, scene)) }));
  // Siblings share a trunk, and the nearest is drawn on top.
  const links = cards.toReversed().map(({ place, kind }) => place.link && svg("path", { class: kind, d: place.link }));
  const buttons = cards.map(({ place, kind, source, isSelected, title, content }, index) => {
    const attributes = {
      class: `card ${kind}${place.data.children.length === 0 ? " leaf" : ""}`,
      style: `left:${place.left}px;top:${place.top}px;--width:${place.width}px;height:${cardHeight}px`,
      title,
      tabindex: index === 0 ? 0 : -1,
      "data-key": `card ${index}`,
      "data-place": placeKey(source),
      "data-selected": isSelected,
      click: () => choose({ kind: "detail", position: source }),
    };
    return h("li", { "aria-level": place.depth + 1 }, h("button", attributes, content));
  });
  return [
    arrowKeys(h("div", { class: "tree", style: `width:${width}px;height:${height}px` }, svg("svg", { width, height, "aria-hidden": true }, links), h("ul", {}, buttons))),
    isCut && hint(`Only ${MAX_CARDS} of ${formatCount(compilation.callCount)} calls are drawn.`),
    calls.length === 0 && hint("No calls were considered for inlining."),
  ];
}

function badge(text: string, kind: string): Child {
  return h("span", { class: `badge ${kind}` }, text);
}

function rootCard({ lane: { target, guest }, ownNodes, totalNodes, done, end }: Compilation, { selected }: Scene): Card {
  const state = done ? `${plural(done.codeSize, "byte")} of code` : end ? "gave no code" : "queued";
  const content = [
    h("span", { class: "card-head" }, h("code", {}, target.name), target.split && badge("split", "split")),
    h("span", { class: "card-facts" }, plural(ownNodes, "node"), totalNodes > ownNodes && `, ${formatCount(totalNodes)} with inlining`),
    h("span", { class: "card-verdict" }, state),
  ];
  return { kind: "root", source: target.source, isSelected: guest.key === selected.guest?.key, title: nameOf(target), content };
}

function callCard({ call, change, formerNodes }: ComparedCall, { inliner, lane }: Compilation, scene: Scene): Card {
  const { decision, reason, frequency, score } = call;
  const { callee, site, ownNodes, size } = decision;
  const isInlined = decision.event === "inline success";
  const kind = change === "gone" ? "gone" : isInlined ? "inlined" : "refused";
  const { words, setting } = verdictOf(call, inliner, scene.settings);
  const control = kind === "refused" ? CONTROLS.find(({ key }) => key === setting) : undefined;
  const verdict = kind === "gone" ? "in the previous compilation only" : `${isInlined ? "✓ inlined:" : "✗"} ${words}`;
  const nodes = formerNodes === undefined ? plural(ownNodes, "node") : `${formerNodes}→${ownNodes} nodes`;
  const content = [
    h(
      "span",
      { class: "card-head" },
      h("code", {}, callee.name),
      h("small", {}, `:${callee.source.line}`),
      // The greedy inliner copies all that it inlines.
      callee.split && inliner !== "greedy" && badge("split", "split"),
      kind === "refused" && change !== "now refused" && badge("refused", "refused"),
      change && badge(change, "change"),
    ),
    h("span", { class: "card-site" }, `${placeOf(site, lane.target.source.file)} `, h("code", {}, scene.sources.textOf(site)?.trim())),
    h("span", { class: "card-facts" }, `${nodes} · freq ${formatRough(frequency)} · score ${formatRough(score)}`),
    h("span", { class: "card-verdict" }, verdict),
    control && h("span", { class: "card-advice" }, adviceOn(control, scene)),
  ];
  const title = [
    `${nameOf(callee)}, called at ${site.file}:${site.line}`,
    verdict,
    ...(control ? [`Setting: “${control.label}”, or ${flagOf(control)}`] : []),
    ...(reason ? [`In the log: ${reason}`] : []),
    `Size: ${plural(ownNodes, "node")}, ${size.nodes} with its own inlining`,
    `Frequency: ${formatReal(frequency)} for each call of its caller`,
    `Score: ${formatReal(score)}, the frequency divided by the size`,
  ].join("\n");
  // In a function's own tree, its root stands for it.
  const isSelected = isCopyOf(callee, scene.selected.guest) && !isCopyOf(callee, lane.guest);
  return { kind, source: site, isSelected, title, content };
}

function isCopyOf({ name, source }: Target, guest: GuestFunction | undefined): boolean {
  return name === guest?.name && placeKey(source) === placeKey(guest.source);
}

/** The page's settings do not reach a run that is read from a file. */
function adviceOn(control: Control, { origin }: Scene): string {
  const verb = typeof control.initial === "boolean" ? "Turn on" : control.isFloor ? "Lower" : "Raise";
  return origin === "file" ? `${verb} ${flagOf(control)}` : `${verb} “${control.label}”`;
}
