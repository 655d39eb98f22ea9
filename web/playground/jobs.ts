// Runs, comparisons and files: one at a time, each shown as it goes.

import type { Outcome, Program } from "./languages/language.ts";
import { compare, type Comparison, type Trial } from "./model/comparison.ts";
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
      this.#results.reset(false);
      this.#worker.prepare(language);
      return "";
    });
  }

  run(program: Program): Promise<void> {
    const results = this.#results;
    return this.#start("Running…", async (signal) => {
      clearNotice();
      results.linkEditor(program.fileName);
      results.inspector.leave("comparison");
      results.reset(true);
      const outcome = await this.#worker.perform({ kind: "run", program, wantsListings: true }, (batch) => results.receive(batch), signal);
      if (outcome.kind === "failed") results.fail(outcome.message, outcome.line);
      results.finish();
      return `${ENDINGS[outcome.kind]} ${formatTime(outcome.time)} · ${this.#tally()}`;
    });
  }

  compare(program: Program): Promise<void> {
    const results = this.#results;
    return this.#start("Comparing…", async (signal) => {
      const comparison: Comparison = { sides: results.comparison.variants.map((variant) => ({ variant })), rounds: 0, isLive: true };
      clearNotice();
      results.linkEditor(program.fileName);
      results.reset(false);
      results.comparison.show(comparison);
      results.inspector.open("comparison");
      // The other views show the first trial, which has no listings since they take time to write.
      let isFirst = true;
      const attempt = async (settings: Settings) => {
        const shows = isFirst;
        isFirst = false;
        const trial = await this.#try({ ...program, settings: { ...program.settings, ...settings } }, shows, signal);
        if (shows && trial.outcome.kind === "failed") results.fail(trial.outcome.message, trial.outcome.line);
        return trial;
      };
      await compare(comparison, attempt, () => results.pacer.now(), signal);
      comparison.isLive = false;
      results.finish();
      return `${signal.aborted ? "Stopped comparing" : "Compared"} · showing ${comparison.sides[0]?.variant}`;
    });
  }

  /** `editorFile` is the name of the dropped file that the editor holds, if it holds one. */
  read(file: File, editorFile: string | undefined): Promise<void> {
    const results = this.#results;
    return this.#start(`Reading ${file.name}…`, async (signal) => {
      // A file that is no events file leaves the views as they were.
      let hasEvents = false;
      const receive = (batch: Batch) => {
        if (!hasEvents && batch.events.length === 0) return;
        if (!hasEvents) {
          results.linkEditor(editorFile);
          results.reset(true);
        }
        hasEvents = true;
        results.receive(batch);
      };
      clearNotice();
      const outcome = await this.#worker.perform({ kind: "read", file }, receive, signal);
      results.finish();
      const { mainFile, compilations } = results.recording;
      const source = compilations[0]?.lane.target.source.file ?? mainFile;
      if (outcome.kind === "failed") notify(outcome.message);
      else if (!hasEvents) notify(`${file.name} holds no events.`);
      else if (editorFile === undefined) notify(`Showing ${file.name}. Drop ${source} here too, to link the views to its lines.`, "news");
      return hasEvents ? `Read ${file.name} · ${this.#tally()}` : "";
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
    const outcome: Outcome = await this.#worker.perform({ kind: "run", program, wantsListings: false }, receive, signal);
    return { recording, output, outcome };
  }

  #tally(): string {
    const { recording, droppedEvents } = this.#results;
    return plural(recording.eventCount, "event") + (droppedEvents > 0 ? `, and ${formatCount(droppedEvents)} later ones left out` : "");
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

function showStatus(text: string, isBusy: boolean): void {
  const stop = byId<HTMLButtonElement>("stop");
  if (!isBusy && document.activeElement === stop) byId("run").focus();
  stop.disabled = !isBusy;
  byId("status").textContent = text;
  document.body.classList.toggle("busy", isBusy);
}
