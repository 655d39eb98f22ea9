// The Worker: it runs programs and reads files, one job at a time.

import type { Outcome, Runner } from "../languages/language.ts";
import { luaRunner } from "../languages/lua/runner.ts";
import { miniRunner } from "../languages/mini/runner.ts";
import { readEvents } from "./events-file.ts";
import { Outbox } from "./outbox.ts";
import type { Job, Reply, Request } from "./protocol.ts";

const RUNNERS = new Map<string, Runner>([
  ["lua", luaRunner("5.4")],
  ["lua-5.5", luaRunner("5.5")],
  ["mini", miniRunner],
]);

let current: AbortController | undefined;

const reply = (message: Reply) => postMessage(message, {});

const warmUps = new Map<string, Promise<unknown>>();

/** Browsers compile the engine's functions as they are first called, which would distort the first timeline. */
async function warmUp(language: string): Promise<void> {
  const runner = RUNNERS.get(language);
  if (!runner) return;
  const program = { language, fileName: "warm-up", source: runner.warmUp, settings: {}, input: "" };
  const start = () => runner.run(program, { listings: true, profile: true }, { output() {}, event() {} }, new AbortController().signal);
  // If the engine cannot load, the first run says so.
  if (!warmUps.has(language)) warmUps.set(language, start().catch(() => {}));
  await warmUps.get(language);
}

async function perform(job: Job, outbox: Outbox, signal: AbortSignal): Promise<Outcome> {
  if (job.kind === "read") return readEvents(job.file, outbox, signal);
  const runner = RUNNERS.get(job.program.language);
  if (!runner) throw new Error(`there is no engine for ${job.program.language}`);
  await warmUp(job.program.language);
  if (runner.holdsThread) reply({ holdsThread: true });
  return runner.run(job.program, job.extras, outbox, signal);
}

addEventListener("message", async ({ data: request }: MessageEvent<Request>) => {
  if (request.kind === "stop") return current?.abort();
  if (request.kind === "warm up") return warmUp(request.language);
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
