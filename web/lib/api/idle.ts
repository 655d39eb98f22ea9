// Compiling between an engine's runs, so that they need not.

import type { Bridge } from "./bridge.js";
import { schedule } from "./turns.js";

/** Short enough not to delay the next frame. */
const SLICE_MILLISECONDS = 2;

export class IdleCompiler {
  readonly #bridge: Bridge;
  #isScheduled = false;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  /** Starts a chain of tasks, which ends with the compiler's work. */
  wake(): void {
    if (this.#isScheduled || !this.#bridge.engine.hasCompilerWork()) return;
    this.#isScheduled = true;
    schedule(() => this.#compile());
  }

  #compile(): void {
    const bridge = this.#bridge;
    this.#isScheduled = false;
    if (!bridge.isUsable) return;
    try {
      bridge.engine.compileFor(SLICE_MILLISECONDS);
    } catch (error) {
      // No caller is there to tell. The engine's next use reports it.
      bridge.instance.crash ??= error;
      return;
    }
    this.wake();
  }
}
