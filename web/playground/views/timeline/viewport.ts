// The part of the time axis that is on screen.

import type { TimeScale } from "../../model/time-scale.ts";

export class Viewport {
  /** In pixels. */
  readonly width: number;
  readonly #scale: TimeScale;
  readonly #zoom: number;
  readonly #start: number;

  /** `pan` goes from 0, at the start of the run, to 1 at its end. */
  constructor(scale: TimeScale, width: number, zoom: number, pan: number) {
    [this.#scale, this.width, this.#zoom, this.#start] = [scale, width, zoom, pan * (1 - 1 / zoom)];
  }

  /** Lies outside 0 to `width` for a time that is off screen. */
  x(time: number): number {
    return (this.#scale(time) - this.#start) * this.#zoom * this.width;
  }

  clampedX(time: number): number {
    return Math.max(0, Math.min(this.width, this.x(time)));
  }

  shows(x: number): boolean {
    return x >= -0.5 && x <= this.width + 0.5;
  }

  timeAt(x: number): number {
    return this.#scale.invert(x / this.width / this.#zoom + this.#start);
  }
}
