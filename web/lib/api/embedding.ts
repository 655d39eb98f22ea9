// One engine's state on the JavaScript side, and the guard on every way into it.

import type { Engine } from "../trufa/engine.js";
import type { Bridge } from "./bridge.js";
import { MemoryFiles } from "./files.js";
import { Foreigners } from "./foreign.js";
import { Handles } from "./handles.js";
import { embeddedHost, type Platform } from "./host.js";
import type { Instance } from "./instance.js";
import { Runs } from "./runs.js";
import type { LuaOptions } from "./types.js";

export class Embedding implements Bridge {
  readonly engine: Engine;
  readonly instance: Instance;
  readonly options: LuaOptions;
  readonly files: MemoryFiles | undefined;
  readonly handles = new Handles(this);
  readonly foreigners = new Foreigners(this);
  readonly runs: Runs;
  isClosed = false;
  isReporting = false;

  constructor(instance: Instance, platform: Platform, options: LuaOptions, settings: [string, string][]) {
    const { files, environment, modules, stdout, stderr, onEvent } = options;
    const libs = options.libs && [...options.libs, ...(modules ? ["package"] : [])];
    this.instance = instance;
    this.options = { ...options };
    this.files = files && new MemoryFiles(files, options.memoryLimit);
    const reachesOut = libs?.some((name) => name === "io" || name === "os");
    const system = this.files ?? (reachesOut ? platform.system?.() : undefined);
    const output = this.#reporting(stdout?.bind(options) ?? platform.output("stdout"));
    const errors = this.#reporting(stderr?.bind(options) ?? platform.output("stderr"));
    const host = embeddedHost(output, errors, system, environment);
    const listener = onEvent && this.#reporting(onEvent.bind(options));
    try {
      this.engine = new instance.Engine(host, settings, libs, Boolean(files), Boolean(files ?? environment), listener);
    } catch (error) {
      throw typeof error === "string" ? new TypeError(error) : error;
    }
    this.runs = new Runs(this);
  }

  enter<Result>(action: (base: number) => Result): Result {
    this.check();
    const base = this.engine.height();
    try {
      return action(base);
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) this.instance.crash ??= error;
      throw error;
    } finally {
      if (!this.instance.crash) this.engine.truncate(base);
    }
  }

  get isUsable(): boolean {
    return !this.isClosed && !this.instance.crash;
  }

  check(): void {
    if (this.isClosed) throw new Error("the Lua engine is closed");
    if (this.instance.crash) throw new Error("the Lua engine has crashed: create another", { cause: this.instance.crash });
    if (this.isReporting) throw new Error("the Lua engine cannot be used from within stdout or onEvent");
  }

  /** Nothing may be thrown through the engine, so a callback's error is kept for its run. */
  #reporting<Report>(callback: (report: Report) => void): (report: Report) => void {
    return (report) => {
      this.isReporting = true;
      try {
        callback(report);
      } catch (error) {
        this.runs.fault ??= { error };
      } finally {
        this.isReporting = false;
      }
    };
  }
}
