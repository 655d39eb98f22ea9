// The surroundings of the `mini` command: one file to read, which is the program, and one to write, for the events.

import { embeddedHost } from "../../../lib/api/host.ts";
import type { EngineEvent } from "../../../lib/events.ts";
import type { Host } from "../../../lib/host.ts";
import type { Sinks } from "../language.ts";

const SOURCE_STREAM = 3;
const EVENTS_STREAM = 4;

export function commandHost(source: string, sinks: Sinks, stderr: (bytes: Uint8Array) => void): Host {
  const [standard, takeEvents] = [embeddedHost(sinks.output, stderr), eventReader(sinks)];
  let unread = new TextEncoder().encode(source);
  return {
    ...standard,
    // Mini has no files of its own, so only the command opens any.
    open: (_, mode) => (mode === "r" ? SOURCE_STREAM : EVENTS_STREAM),
    read(stream, buffer) {
      if (stream !== SOURCE_STREAM) return 0;
      const part = unread.subarray(0, buffer.length);
      buffer.set(part);
      unread = unread.subarray(part.length);
      return part.length;
    },
    write: (stream, bytes) => (stream === EVENTS_STREAM ? takeEvents(bytes) : standard.write(stream, bytes)),
    close: () => undefined,
  };
}

/** Passes on each line as it is completed, except the header. */
function eventReader(sinks: Sinks): (bytes: Uint8Array) => void {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (bytes) => {
    const lines = (unfinished + decoder.decode(bytes, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const value: EngineEvent | { format: string } = JSON.parse(line);
      if ("event" in value) sinks.event(value);
    }
  };
}
