// Reads a file that `--events` wrote.

import * as v from "valibot";
import type { EngineEvent } from "../../lib/events.ts";
import type { Outcome, Sinks } from "../languages/language.ts";
import { describeIssue } from "../state/draft.ts";
import { EVENT_SCHEMAS } from "./event-schema.ts";

const VERSION = 1;
/** Far beyond any listing. A file without line breaks is not read to its end. */
const MAX_LINE = 32 << 20;

const fail = (message: string): Outcome => ({ kind: "failed", time: 0, message });

export async function readEvents(file: File, sinks: Sinks, signal: AbortSignal): Promise<Outcome> {
  let number = 0;
  const notEvents = `${file.name} is not an events file. Make one with: trufa --events=FILE script`;
  for await (const line of linesOf(file)) {
    if (signal.aborted) return { kind: "stopped", time: 0 };
    const value = parse(line);
    if (++number === 1) {
      if (value?.format !== "trufa-events") return fail(notEvents);
      if (value.version === VERSION) continue;
      return fail(`${file.name} has format version ${JSON.stringify(value.version)}, and this playground reads version ${VERSION}.`);
    }
    const fault = line.trim() === "" ? undefined : deliver(value, sinks);
    if (fault) return fail(`${file.name} is damaged at line ${number}: ${fault}. The events before that line are shown.`);
  }
  return number === 0 ? fail(notEvents) : { kind: "finished", time: 0 };
}

/** Gives the fault, if there is one. Events that the page does not know are skipped, as the format asks. */
function deliver(value: Record<string, unknown> | undefined, sinks: Sinks): string | undefined {
  if (typeof value?.event !== "string") return value ? "it names no event" : "it is not a JSON object";
  const schema = EVENT_SCHEMAS.get(value.event);
  const result = schema && v.safeParse(schema, value, { abortEarly: true });
  if (result?.issues) return describeIssue(result.issues);
  if (result) sinks.event(result.output as EngineEvent);
  return undefined;
}

function parse(line: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(line);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

async function* linesOf(file: File): AsyncGenerator<string> {
  const reader = file.stream().pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (rest.length < MAX_LINE) {
    const { value } = await reader.read();
    if (value === undefined) break;
    const [first = "", ...others] = value.split("\n");
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? "";
    yield* lines;
  }
  if (rest !== "") yield rest;
}
