// The profile: time by what it was spent on, a flame graph, and a table of the functions.

import { type Profile, TIERS } from "../../model/profile.ts";
import { formatShare, formatTime } from "../../model/wording.ts";
import { type Child, h, hint, redraw } from "../dom.ts";
import type { Choose, Scene, View } from "../scene.ts";
import { FlameGraph } from "./flame-graph.ts";
import { ProfileTable } from "./table.ts";

export class ProfileView implements View {
  readonly element: HTMLElement;
  readonly #summary = h("div", { class: "bar" });
  readonly #graph: FlameGraph;
  readonly #table: ProfileTable;

  constructor(choose: Choose) {
    this.#graph = new FlameGraph(choose);
    this.#table = new ProfileTable(choose);
    this.element = h("div", { class: "profile" }, this.#summary, this.#graph.element, this.#table.element);
  }

  update(scene: Scene): void {
    const { profile, eventCount } = scene.recording;
    const hasTime = profile.tiers.sum > 0;
    if (eventCount === 0) redraw(this.#summary, hint("Run a program to see where its time goes."));
    else redraw(this.#summary, hasTime ? summaryOf(profile) : h("p", {}, whyEmpty(scene)));
    this.#graph.element.hidden = !hasTime;
    this.#graph.update(scene);
    this.#table.update(scene);
  }
}

/** It is also the key to the colours. */
function summaryOf(profile: Profile): Child {
  const entries = TIERS.flatMap((tier) => {
    const time = profile.tiers.get(tier);
    return time ? h("li", { title: formatTime(time) }, h("i", { "data-tier": tier }), `${tier} ${formatShare(profile.shareOf(time))}`) : [];
  });
  return [h("strong", {}, `${formatTime(profile.tiers.sum)} sampled`), h("ul", { class: "tiers", "aria-label": "Time by kind" }, entries)];
}

function whyEmpty({ origin, isLive, recording }: Scene): Child {
  if (origin === "comparison") return "Compare takes no profile, which would disturb its times. Press Run to get one.";
  if (isLive) return "No samples have arrived yet.";
  if (origin === "run" || recording.profile.isTaken) return "The run was too short to be sampled.";
  return ["This file has no profile. To get one, add ", h("code", {}, "--profile"), " to ", h("code", {}, "--events"), "."];
}
