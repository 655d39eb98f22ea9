// What an embedded engine may ask of its surroundings.

import { type Host, HostError, type Stream } from "../host.js";
import { localZone } from "../zone.js";

const STDOUT = 1;
const STDERR = 2;

type Output = (bytes: Uint8Array) => void;
type Variables = Readonly<Record<string, string | undefined>>;

/** What reaches beyond an engine. */
export type System = Pick<Host, "open" | "read" | "write" | "seek" | "close" | "remove" | "rename"> &
  Pick<Host, "temporaryFile" | "temporaryName"> &
  Partial<Pick<Host, "environment" | "hasShell" | "execute" | "spawn">>;

/** What differs between Node and the web. */
export interface Platform {
  /** Where the package's own engine lies. A bundler may have left it behind. */
  engineUrl(): URL;
  fetchModule(url: URL): Promise<WebAssembly.Module>;
  /** Where a script's standard output or error goes by default. */
  output(stream: "stdout" | "stderr"): Output;
  /** The files, environment and shell, where there are any. */
  system?(): System;
}

function isOutput(stream: Stream): boolean {
  return stream === STDOUT || stream === STDERR;
}

function refuse(): never {
  throw new HostError(1, "Operation not permitted");
}

/** It passes on to `system` whatever reaches beyond the engine, and without one refuses. */
export function embeddedHost(stdout: Output, stderr: Output, system?: System, variables?: Variables): Host {
  const start = performance.now();
  const environment = variables && new Map(Object.entries(variables));
  return {
    now: () => performance.now(),
    cpuTime: () => performance.now() - start,
    wallTime: () => Date.now(),
    localZone,
    randomSeed: () => Math.floor(Math.random() * Number.MAX_SAFE_INTEGER),
    log: (line) => stderr(new TextEncoder().encode(`${line}\n`)),
    environment(name) {
      if (!environment) return system?.environment?.(name);
      const value = environment.get(new TextDecoder().decode(name));
      return value === undefined ? undefined : new TextEncoder().encode(value);
    },
    open: (path, mode) => (system ?? refuse()).open(path, mode),
    read: (stream, buffer) => system?.read(stream, buffer) ?? 0,
    write(stream, bytes) {
      if (isOutput(stream)) (stream === STDOUT ? stdout : stderr)(bytes.slice());
      else (system ?? refuse()).write(stream, bytes);
    },
    seek: (stream, origin, offset) => (system ?? refuse()).seek(stream, origin, offset),
    close: (stream) => (system ?? refuse()).close(stream),
    // So that output arrives line by line.
    isTerminal: isOutput,
    temporaryFile: () => (system ?? refuse()).temporaryFile(),
    temporaryName: () => (system ?? refuse()).temporaryName(),
    remove: (path) => (system ?? refuse()).remove(path),
    rename: (from, to) => (system ?? refuse()).rename(from, to),
    hasShell: () => system?.hasShell?.() ?? false,
    execute: (command) => system?.execute?.(command) ?? refuse(),
    spawn: (command, pipe) => system?.spawn?.(command, pipe) ?? refuse(),
  };
}
