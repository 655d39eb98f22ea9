// Runs, comparisons and files: one at a time, each shown as it goes.

import type { Outcome, Program } from "./languages/language.ts";
import { compare, newComparison, type Trial } from "./model/comparison.ts";
import { Recording } from "./model/recording.ts";
import { formatCount, formatTime, plural } from "./model/wording.ts";
import type { Results } from "./results.ts";
import type { Settings } from "./state/settings.ts";
import { byId } from "./views/dom.ts";
import { clearNotice, notify } from "./views/notice.ts";
import { WorkerClient } from "./worker/client.ts";
import { type Batch, MAX_OUTPUT } from "./worker/protocol.ts";

const ENDINGS = { finished: "Finished in", stopped: "Stopped after", failed: "Failed after" };

export class Jobs {
  readonly #results: Results;
  readonly #worker = new WorkerClient();
  #controller = new AbortController();
  #latest: Promise<void> = Promise.resolve();

  constructor(results: Results) {
    this.#results = results;
  }

  stop(): void {
    this.#controller.abort();
  }

  /** Stops what is going on, empties the views, and gets ready for a program in this language. */
  clear(language: string): Promise<void> {
    return this.#start("", async () => {
      this.#results.reset();
      this.#worker.prepare(language);
      return "";
    });
  }

  /** `subject` names the function that the views open on. */
  run(program: Program, subject: string | undefined): Promise<void> {
    const results = this.#results;
    return this.#start("Running…", async (signal) => {
      clearNotice();
      results.inspector.leave("comparison");
      results.reset({ origin: "run", program, subject });
      const job = { kind: "run", program, extras: { listings: true, profile: true } } as const;
      const outcome = await this.#worker.perform(job, (batch) => results.receive(batch), signal);
      if (outcome.kind === "failed") results.fail(outcome.message, outcome.line);
      results.finish();
      return `${ENDINGS[outcome.kind]} ${formatTime(outcome.time)} · ${this.#tally()}`;
    });
  }

  compare(program: Program, subject: string | undefined): Promise<void> {
    const results = this.#results;
    return this.#start("Comparing…", async (signal) => {
      const comparison = newComparison(results.comparison.variants, program.settings);
      clearNotice();
      results.reset({ origin: "comparison", program: { ...program, settings: comparison.sides[0]?.settings ?? {} }, subject });
      results.comparison.show(comparison);
      results.inspector.open("comparison");
      // The other views show the first trial.
      let isFirst = true;
      const attempt = async (settings: Settings) => {
        const shows = isFirst;
        isFirst = false;
        const trial = await this.#try({ ...program, settings }, shows, signal);
        if (shows && trial.outcome.kind === "failed") results.fail(trial.outcome.message, trial.outcome.line);
        return trial;
      };
      await compare(comparison, attempt, () => results.pacer.now(), signal);
      comparison.isLive = false;
      results.finish();
      return `${signal.aborted ? "Stopped comparing" : "Compared"} · showing ${comparison.sides[0]?.variant}`;
    });
  }

  read(file: File): Promise<void> {
    const results = this.#results;
    return this.#start(`Reading ${file.name}…`, async (signal) => {
      // A file that is no events file leaves the views as they were.
      let hasEvents = false;
      const receive = (batch: Batch) => {
        if (!hasEvents && batch.events.length === 0) return;
        if (!hasEvents) results.reset({ origin: "file" });
        hasEvents = true;
        results.receive(batch);
      };
      clearNotice();
      const outcome = await this.#worker.perform({ kind: "read", file }, receive, signal);
      if (outcome.kind === "failed") notify(outcome.message);
      else if (outcome.kind === "finished" && !hasEvents) notify(`${file.name} holds no events.`);
      if (!hasEvents) return "";
      const cutShort = whyPartial(outcome, results.recording);
      results.finish(cutShort);
      const { mainFile, functions } = results.recording;
      const hasSource = functions.files.some((name) => results.sources.of(name));
      if (outcome.kind !== "failed" && !hasSource) notify(`Showing ${file.name}. Drop ${mainFile} here too, to link the views to its lines.`, "news");
      return `Read ${cutShort ? "part of " : ""}${file.name} · ${this.#tally()}`;
    });
  }

  async #try(program: Program, shows: boolean, signal: AbortSignal): Promise<Trial> {
    const recording = shows ? this.#results.recording : new Recording();
    let output = "";
    const receive = (batch: Batch) => {
      output = (output + batch.output).slice(-MAX_OUTPUT);
      if (shows) this.#results.receive(batch);
      else for (const event of batch.events) recording.add(event);
    };
    const job = { kind: "run", program, extras: { listings: false, profile: false } } as const;
    const outcome = await this.#worker.perform(job, receive, signal);
    return { recording, output, outcome };
  }

  #tally(): string {
    const { eventCount, droppedEvents, unlistedExits } = this.#results.recording;
    const parts = [plural(eventCount, "event")];
    if (unlistedExits > 0) parts.push(`${formatCount(unlistedExits)} more routine exits only counted`);
    if (droppedEvents > 0) parts.push(`${formatCount(droppedEvents)} later ones left out`);
    return parts.join(", and ");
  }

  /** Stops the job before, and waits for it. `work` gives the status to show afterwards. */
  #start(status: string, work: (signal: AbortSignal) => Promise<string>): Promise<void> {
    this.stop();
    const { signal } = (this.#controller = new AbortController());
    this.#latest = this.#latest.then(async () => {
      showStatus(status, true);
      try {
        showStatus(signal.aborted ? "" : await work(signal), false);
      } catch (error) {
        showStatus("", false);
        notify(`The playground failed: ${String(error)}`);
        reportError(error);
      }
    });
    return this.#latest;
  }
}

function whyPartial({ kind }: Outcome, { endsWithTotals }: Recording): string | undefined {
  if (kind === "stopped") return "Reading was stopped before the end of the file.";
  if (kind === "failed") return "The file is damaged, or its run was killed in the middle of a line.";
  return endsWithTotals ? undefined : "The file ends before the final totals, so its run was killed or is still going.";
}

function showStatus(text: string, isBusy: boolean): void {
  const stop = byId<HTMLButtonElement>("stop");
  if (!isBusy && document.activeElement === stop) byId("run").focus();
  stop.disabled = !isBusy;
  byId("status").textContent = text;
  document.body.classList.toggle("busy", isBusy);
}
