// Folds one run's events, as they arrive, into lanes, compilations and moments. An event costs constant
// time, apart from the functions that a compilation has inlined.

import type * as Events from "../../lib/events.ts";
import { isRoutineExit } from "./exits.ts";
import { extend, Functions } from "./functions.ts";
import { LineNotes } from "./line-notes.ts";
import { Profile } from "./profile.ts";
import type { Call, Compilation, Inliner, Lane, Moment, MomentEvent, Progress, Tier } from "./types.ts";

/** Browsers round their clocks, so events are kept this far apart, in milliseconds, to keep their order. */
const TICK = 1e-4;

const chainKey = (lines: number[]) => lines.join(">");
const siteKey = ({ level, site, callee }: Events.GreedySiteEvent | Events.InlineDecisionEvent) => `${level} ${site.file}:${site.line} ${callee.name}`;

export class Recording {
  readonly lanes = new Map<number, Lane>();
  readonly compilations: Compilation[] = [];
  readonly moments: Moment[] = [];
  /** The moments that are not routine. */
  readonly notable: Moment[] = [];
  readonly progress: Progress[] = [];
  readonly functions = new Functions();
  readonly profile = new Profile(this.functions);
  readonly notes = new LineNotes();
  /** The file of the first function that ran. */
  mainFile = "";
  eventCount = 0;
  /** Times count from the first event. */
  duration = 0;
  /** Whether it ends with the totals, as a run does unless it is killed. */
  endsWithTotals = false;
  /** How many events came past the limit, apart from routine exits. */
  droppedEvents = 0;
  /** How many routine exits were counted and not kept. */
  unlistedExits = 0;

  #inliner: Inliner = "tree";
  #origin = 0;
  /** Whether code was installed since the last report of progress. */
  #hasInstalled = false;
  /** The calls that lead to the latest decision of the tree that is arriving. */
  #path: Call[] = [];
  /** The graph inliner's reasons, which come before its tree. */
  #verdicts = new Map<string, string>();

  add(event: Events.EngineEvent): void {
    if (this.eventCount++ === 0) [this.#origin, this.mainFile] = [event.time, event.target.source.file];
    else this.duration = Math.max(this.duration + TICK, event.time - this.#origin);
    // Its target may be a library function, which has no lane.
    if (event.event === "samples") return this.profile.add(event);
    const lane = this.#laneOf(event.target);
    this.notes.add(event);
    this.endsWithTotals = event.event === "summary";
    switch (event.event) {
      case "progress":
        return this.#advance(event.work);
      case "nodes":
        for (const { source } of event.nodes) extend(lane.guest, source.line);
        return void (lane.nodes = event.nodes);
      case "summary":
        return void (lane.summary = event);
      case "inlined":
      case "remaining":
        this.#inliner = "greedy";
        return void lane.frequencies.set(siteKey(event), event.calls / Math.max(1, event.window));
      case "not inlining":
        return void (this.#inliner = "graph");
      case "inlining":
        this.#inliner = "graph";
        return void this.#verdicts.set(chainKey(event.chain.map(({ source }) => source.line)), event.reason);
      case "inline start":
        return this.#begin(lane, event.size.nodes);
      case "inline success":
      case "inline failed":
        return this.#decide(lane.current, event);
      case "inline done":
        if (lane.current) lane.current.totalNodes = event.size.nodes;
        return this.#verdicts.clear();
      case "opt queued":
        return this.#updateTier(lane);
      case "listing":
        return void lane.current?.listings.set(event.stage, event);
      case "opt done":
        return this.#install(lane, event);
      case "opt fail":
      case "opt unqueued":
      case "opt invalidated":
        return this.#retire(lane, event);
      case "exit":
        lane.exits++;
        return void (this.#mark(lane, event).exit = event);
      case "split":
      case "opt deferred":
        return void this.#mark(lane, event);
      default:
    }
  }

  /** `counts` are by target. */
  countUnlistedExits(counts: Map<number, number>): void {
    for (const [id, count] of counts) {
      const lane = this.lanes.get(id);
      if (lane) lane.exits += count;
      this.unlistedExits += count;
    }
  }

  #laneOf(target: Events.Target): Lane {
    let lane = this.lanes.get(target.id);
    if (!lane) {
      const guest = this.functions.ofTarget(target);
      const spans: Lane["spans"] = [{ tier: "interpreted", from: this.duration }];
      lane = { target, guest, spans, moments: [], compilations: [], hosts: new Set(), frequencies: new Map(), exits: 0, invalidations: 0 };
      this.lanes.set(target.id, lane);
      guest.lanes.push(lane);
      extend(guest, target.source.line);
    }
    return lane;
  }

  #advance(work: number): void {
    this.progress.push({ time: this.duration, work, isTurningPoint: this.#hasInstalled });
    this.#hasInstalled = false;
  }

  /** The engine reports progress just before it starts on a compilation or drops code. */
  #turningPoint(): number {
    const report = this.progress.at(-1);
    if (report) report.isTurningPoint = true;
    return report?.time ?? this.duration;
  }

  #mark(lane: Lane, event: MomentEvent): Moment {
    const isRoutine = isRoutineExit(event);
    const moment = { event, time: this.duration, isRoutine, lane, compilation: lane.compilations.at(-1) };
    lane.moments.push(moment);
    this.moments.push(moment);
    if (!isRoutine) this.notable.push(moment);
    return moment;
  }

  #begin(lane: Lane, ownNodes: number): void {
    lane.current = {
      lane,
      number: lane.compilations.length + 1,
      time: this.duration,
      inliner: this.#inliner,
      ownNodes,
      totalNodes: ownNodes,
      calls: [],
      callCount: 0,
      inlined: new Set(),
      nodes: lane.nodes,
      listings: new Map(),
    };
    lane.compilations.push(lane.current);
    this.compilations.push(lane.current);
    this.#path = [];
    // The tree is reported only once it has been recorded, which is part of compiling.
    this.#updateTier(lane, Math.max(this.#turningPoint(), lane.spans.at(-1)?.from ?? 0));
  }

  #decide(compilation: Compilation | undefined, decision: Events.InlineDecisionEvent): void {
    if (!compilation) return;
    this.#path.length = Math.max(0, Math.min(this.#path.length, decision.level - 1));
    // The greedy inliner counts calls afresh in each round, so only its own events have the frequency right.
    const measured = compilation.lane.frequencies.get(siteKey(decision));
    const score = measured === undefined ? decision.score : measured / Math.max(1, decision.ownNodes);
    const call: Call = { decision, reason: decision.reason, frequency: measured ?? decision.frequency, score, children: [] };
    (this.#path.at(-1)?.children ?? compilation.calls).push(call);
    this.#path.push(call);
    compilation.callCount++;
    if (decision.event === "inline failed") return;
    compilation.inlined.add(this.#laneOf(decision.callee));
    if (this.#verdicts.size > 0) call.reason = this.#verdicts.get(chainKey(this.#path.map((it) => it.decision.site.line)));
  }

  #install(lane: Lane, event: Events.DoneEvent): void {
    this.#mark(lane, event);
    this.#hasInstalled = true;
    if (!lane.current) return;
    lane.current.done = event;
    this.#updateTier(lane);
    for (const callee of lane.current.inlined) {
      callee.hosts.add(lane.current);
      this.#updateTier(callee);
    }
  }

  #retire(lane: Lane, event: Events.FailEvent | Events.InvalidationEvent): void {
    const [before, compilation] = [lane.moments.at(-1), lane.current];
    const moment = this.#mark(lane, event);
    if (event.event === "opt invalidated") {
      lane.invalidations++;
      this.#turningPoint();
      const followsExit = before?.event.event === "exit" && !before.isRoutine;
      if (followsExit && event.cause.kind !== "assumption broken") moment.exit = before.exit;
    }
    if (!compilation) return;
    compilation.end = moment;
    lane.current = undefined;
    this.#updateTier(lane);
    for (const callee of compilation.inlined) {
      callee.hosts.delete(compilation);
      this.#updateTier(callee);
    }
  }

  #updateTier(lane: Lane, from = this.duration): void {
    const [host] = lane.hosts;
    let tier: Tier = host ? "inlined" : "interpreted";
    if (lane.current) tier = lane.current.done ? "compiled" : "queued";
    const [compilation, last] = [lane.current ?? host, lane.spans.at(-1)];
    if (last?.tier !== tier || last.compilation !== compilation) lane.spans.push({ tier, from, compilation });
  }
}
