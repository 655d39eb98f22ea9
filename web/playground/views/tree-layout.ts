// Places a tree's cards: in columns where they fit, and else as an indented list.

import { type HierarchyNode, partition } from "d3-hierarchy";
import { linkHorizontal } from "d3-shape";

const ROW_GAP = 8;
const [MIN_CARD_WIDTH, SCROLLED_CARD_WIDTH, MAX_CARD_WIDTH] = [186, 226, 250];
const COLUMN_GAP = 26;
const INDENT = 20;
/** A tree with more leaves is aligned at the top, so that its root is in sight. */
const MAX_CENTRED_LEAVES = 4;
/** Below this, columns would be more scrolling than tree. */
const MIN_COLUMNS_WIDTH = 560;

export interface Placed<T> {
  data: T;
  depth: number;
  left: number;
  top: number;
  width: number;
  /** The SVG path from its parent. */
  link?: string;
}

export interface Layout<T> {
  /** In pre-order. */
  cards: Placed<T>[];
  width: number;
  height: number;
}

type Point = [left: number, top: number];

export function layOut<T>(root: HierarchyNode<T>, room: number, cardHeight: number): Layout<T> {
  const isIndented = room < MIN_COLUMNS_WIDTH;
  const fitting = isIndented ? room - root.height * INDENT : (room + COLUMN_GAP) / (root.height + 1) - COLUMN_GAP;
  // A tree that must scroll anyway need not be cramped.
  const cardWidth = fitting < MIN_CARD_WIDTH ? SCROLLED_CARD_WIDTH : Math.floor(Math.min(isIndented ? room : MAX_CARD_WIDTH, fitting));
  const nodes: HierarchyNode<T>[] = [];
  root.eachBefore((node) => nodes.push(node));
  const rows = isIndented ? new Map(nodes.map((node, index) => [node, index])) : rowsInColumns(root);
  const pointOf = (node: HierarchyNode<T>): Point => [node.depth * (isIndented ? INDENT : cardWidth + COLUMN_GAP), (rows.get(node) ?? 0) * (cardHeight + ROW_GAP)];

  const isCentred = root.leaves().length <= MAX_CENTRED_LEAVES;
  const link = ([x0, y0]: Point, [x1, y1]: Point) => {
    const [source, target]: [Point, Point] = [[x0 + cardWidth, y0 + cardHeight / 2], [x1, y1 + cardHeight / 2]];
    if (isIndented) return elbow([x0 + INDENT / 2, y0 + cardHeight], target);
    if (isCentred || y0 === y1) return linkHorizontal()({ source, target }) ?? undefined;
    return elbow([source[0] + COLUMN_GAP / 2, source[1]], target);
  };
  const cards = nodes.map((node) => {
    const [left, top] = pointOf(node);
    // An indented list keeps its right edge straight.
    const width = isIndented ? cardWidth + (root.height - node.depth) * INDENT : cardWidth;
    return { data: node.data, depth: node.depth, left, top, width, link: node.parent ? link(pointOf(node.parent), [left, top]) : undefined };
  });
  const [width, height] = [Math.max(...cards.map(({ left }) => left)) + cardWidth, Math.max(...cards.map(({ top }) => top)) + cardHeight];
  return { cards, width, height };
}

/** Down, and then right. Many curves from one card would be a tangle. */
function elbow([x0, y0]: Point, [x1, y1]: Point): string {
  return `M${x0},${y0}V${y1 - 6}q0,6 6,6H${x1}`;
}

/** Each leaf has a row to itself, so its card may grow to the right. */
function rowsInColumns<T>(root: HierarchyNode<T>): Map<HierarchyNode<T>, number> {
  const leaves = root.count().value ?? 1;
  const nodes = partition<T>().size([leaves, 1])(root).descendants();
  return new Map(nodes.map((node) => [node, leaves > MAX_CENTRED_LEAVES ? node.x0 : (node.x0 + node.x1 - 1) / 2]));
}
