// Each line's share of the time, in the editor's margin.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { gutter, GutterMarker } from "@codemirror/view";
import type { LineShare } from "../model/profile.ts";
import { formatShare, formatTime } from "../model/wording.ts";
import { h } from "./dom.ts";

type PlacedShare = LineShare & { at: number };

export const setShares = StateEffect.define<PlacedShare[]>();

class Marker extends GutterMarker {
  readonly #share: LineShare;

  constructor(share: LineShare) {
    super();
    this.#share = share;
  }

  override toDOM(): Node {
    const { line, share, time } = this.#share;
    const attributes = { class: "line-share", style: `--share:${share}`, title: `${formatTime(time)} on this line`, "data-line": line };
    return h("span", attributes, formatShare(share));
  }
}

const field = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update(markers, { effects, changes }) {
    const effect = effects.findLast((it): it is StateEffect<PlacedShare[]> => it.is(setShares));
    return effect ? RangeSet.of(effect.value.map((share) => new Marker(share).range(share.at)), true) : markers.map(changes);
  },
});

export const lineShares = [field, gutter({ class: "share-gutter", markers: (view) => view.state.field(field) })];
