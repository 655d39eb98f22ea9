// The page's side of the Worker.

import type { Outcome } from "../languages/language.ts";
import { type Batch, type Job, MAX_BATCH_EVENTS, type Reply, type Request } from "./protocol.ts";

/** How long the Worker may take to obey Stop. Ending it loses only the final totals. */
const PATIENCE = 2000;
/** For a job that cannot obey: long enough for the batch that it is gathering to arrive. */
const LAST_BATCH_TIME = 150;

export class WorkerClient {
  #worker: Worker | undefined;

  /** Loads the language's engine ahead of its first job. */
  prepare(language: string): void {
    this.#start().postMessage({ kind: "warm up", language } satisfies Request, {});
  }

  /** Jobs must not overlap. */
  perform(job: Job, receive: (batch: Batch) => void, signal: AbortSignal): Promise<Outcome> {
    const worker = this.#start();
    const send = (request: Request) => worker.postMessage(request, {});
    const [start, listening] = [performance.now(), new AbortController()];
    let deadline: ReturnType<typeof setTimeout> | undefined;
    let patience = PATIENCE;

    return new Promise((resolve) => {
      const finish = (outcome: Outcome) => {
        clearTimeout(deadline);
        listening.abort();
        resolve(outcome);
      };
      const abandon = (outcome: Outcome) => {
        worker.terminate();
        this.#worker = undefined;
        finish(outcome);
      };
      const setDeadline = () => {
        clearTimeout(deadline);
        deadline = setTimeout(() => abandon({ kind: "stopped", time: performance.now() - start }), patience);
      };
      const onMessage = ({ data }: MessageEvent<Reply>) => {
        if ("outcome" in data) return finish(data.outcome);
        if ("holdsThread" in data) {
          patience = LAST_BATCH_TIME;
          return;
        }
        receive(data.batch);
        // The page is still catching up, and the outcome may be further down the queue.
        if (signal.aborted && data.batch.events.length >= MAX_BATCH_EVENTS) setDeadline();
      };
      const onError = (event: ErrorEvent) =>
        abandon({ kind: "failed", time: 0, message: `The engine failed: ${event.message || "its script did not load"}` });
      const onStop = () => {
        send({ kind: "stop" });
        setDeadline();
      };
      worker.addEventListener("message", onMessage, { signal: listening.signal });
      worker.addEventListener("error", onError, { signal: listening.signal });
      signal.addEventListener("abort", onStop, { signal: listening.signal });
      send(job);
    });
  }

  #start(): Worker {
    if (!this.#worker) {
      this.#worker = new Worker(new URL("./main.ts", import.meta.url), { type: "module" });
      this.#worker.addEventListener("error", () => (this.#worker = undefined));
    }
    return this.#worker;
  }
}
