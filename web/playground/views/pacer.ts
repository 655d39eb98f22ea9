// Redraws while events pour in, but leaves most of the time to the user.

const MIN_PAUSE = 100;
/** A pause lasts this many times as long as the drawing before it. */
const PAUSE_FACTOR = 4;

export class Pacer {
  readonly #draw: () => void;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pause = MIN_PAUSE;
  #isPressed = false;

  constructor(draw: () => void) {
    this.#draw = draw;
    // A click is lost if its element is replaced between the press and the release.
    for (const type of ["pointerdown", "pointerup", "pointercancel", "pointermove"] as const) {
      addEventListener(type, ({ buttons }) => (this.#isPressed = buttons === 1), true);
    }
  }

  soon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (this.#isPressed) this.soon();
      else this.now();
    }, this.#pause);
  }

  now(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const start = performance.now();
    this.#draw();
    this.#pause = Math.max(MIN_PAUSE, PAUSE_FACTOR * (performance.now() - start));
  }
}
