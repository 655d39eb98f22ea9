// Draws a compilation's inlining tree: a card for each call.

import { hierarchy } from "d3-hierarchy";
import type { Position } from "../../lib/events.ts";
import type { ComparedCall } from "../model/tree-diff.ts";
import type { Compilation } from "../model/types.ts";
import { formatCount, formatReal, formatRough, nameOf, plural } from "../model/wording.ts";
import { arrowKeys, type Child, h, hint, svg } from "./dom.ts";
import { layOut } from "./tree-layout.ts";

const MAX_CARDS = 400;

interface Card {
  kind: "root" | "inlined" | "refused" | "gone";
  source: Position;
  title: string;
  content: Child;
}

type Branch = ComparedCall | { children: ComparedCall[] };

export function drawTree(compilation: Compilation, calls: ComparedCall[], room: number, reveal: (position: Position) => void): Child {
  // d3 asks for children level by level, so it is the deepest calls that are left out.
  let [budget, isCut] = [MAX_CARDS, false];
  const root = hierarchy<Branch>({ children: calls }, ({ children }) => {
    const kept = children.slice(0, budget);
    budget -= kept.length;
    isCut ||= kept.length < children.length;
    return kept;
  });
  const { cards: placed, cardHeight, width, height } = layOut(root, room);
  const cards = placed.map((place) => ({ place, ...("call" in place.data ? callCard(place.data) : rootCard(compilation)) }));
  // Siblings share a trunk, and the nearest is drawn on top.
  const links = cards.toReversed().map(({ place, kind }) => place.link && svg("path", { class: kind, d: place.link }));
  const buttons = cards.map(({ place, kind, source, title, content }, index) => {
    const attributes = {
      class: `card ${kind}${place.data.children.length === 0 ? " leaf" : ""}`,
      style: `left:${place.left}px;top:${place.top}px;--width:${place.width}px;height:${cardHeight}px`,
      title,
      tabindex: index === 0 ? 0 : -1,
      "data-key": `card ${index}`,
      click: () => reveal(source),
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

function rootCard({ lane: { target }, ownNodes, totalNodes, done, end }: Compilation): Card {
  const state = done ? `${plural(done.codeSize, "byte")} of code` : end ? "gave no code" : "queued";
  const content = [
    h("span", { class: "card-head" }, h("code", {}, target.name), target.split && badge("split", "split")),
    h("span", { class: "card-facts" }, plural(ownNodes, "node"), totalNodes > ownNodes && `, ${formatCount(totalNodes)} with inlining`),
    h("span", { class: "card-verdict" }, state),
  ];
  return { kind: "root", source: target.source, title: nameOf(target), content };
}

function callCard({ call: { decision, reason }, change, formerNodes }: ComparedCall): Card {
  const { callee, site, ownNodes, size, frequency, score, forced } = decision;
  const isInlined = decision.event === "inline success";
  const kind = change === "gone" ? "gone" : isInlined ? "inlined" : "refused";
  const why = reason ?? (forced ? "the language asks for it" : "within the budget");
  const verdict = kind === "gone" ? "in the previous compilation only" : `${isInlined ? "✓ inlined:" : "✗"} ${why}`;
  const nodes = formerNodes === undefined ? plural(ownNodes, "node") : `${formerNodes}→${ownNodes} nodes`;
  const content = [
    h(
      "span",
      { class: "card-head" },
      h("code", {}, callee.name),
      h("small", {}, `:${callee.source.line}`),
      callee.split && badge("split", "split"),
      kind === "refused" && change !== "now refused" && badge("refused", "refused"),
      change && badge(change, "change"),
    ),
    h("span", { class: "card-facts" }, `${nodes} · freq ${formatRough(frequency)} · score ${formatRough(score)}`),
    h("span", { class: "card-verdict" }, verdict.replace(/ \(cached\)$/, "")),
  ];
  const title = [
    `${nameOf(callee)}, called at ${site.file}:${site.line}`,
    verdict,
    `Size: ${plural(ownNodes, "node")}, ${size.nodes} with its own inlining`,
    `Frequency: ${formatReal(frequency)} for each call of its caller`,
    `Score: ${formatReal(score)}, the frequency divided by the size`,
  ].join("\n");
  return { kind, source: site, title, content };
}
