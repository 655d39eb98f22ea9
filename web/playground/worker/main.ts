// The Worker: it runs programs and reads files, one job at a time.

import type { Outcome, Runner } from "../languages/language.ts";
import { runLua } from "../languages/lua/runner.ts";
import { readEvents } from "./events-file.ts";
import { Outbox } from "./outbox.ts";
import type { Job, Reply, Request } from "./protocol.ts";

const RUNNERS = new Map<string, Runner>([["lua", runLua]]);

let current: AbortController | undefined;

const reply = (message: Reply) => postMessage(message, {});

function perform(job: Job, outbox: Outbox, signal: AbortSignal): Promise<Outcome> {
  if (job.kind === "read") return readEvents(job.file, outbox, signal);
  const run = RUNNERS.get(job.program.language);
  if (!run) throw new Error(`there is no engine for ${job.program.language}`);
  return run(job.program, job.wantsListings, outbox, signal);
}

addEventListener("message", async ({ data: request }: MessageEvent<Request>) => {
  if (request.kind === "stop") return current?.abort();
  current = new AbortController();
  const outbox = new Outbox((batch) => reply({ batch }));
  let outcome: Outcome;
  try {
    outcome = await perform(request, outbox, current.signal);
  } catch (error) {
    const subject = request.kind === "read" ? `${request.file.name} cannot be read` : "The engine failed";
    outcome = { kind: "failed", time: 0, message: `${subject}: ${error instanceof Error ? error.message : String(error)}` };
  }
  outbox.close();
  reply({ outcome });
});
