// Seeded choices.

export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** A whole number below `end`, from a counter passed through an integer hash. */
  below(end) {
    let bits = (this.#state = (this.#state + 0x7f4a7c15) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % end;
  }

  between(low, high) {
    return low + this.below(high - low + 1);
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Calls one of `[weight, make]`. A weight that is false counts as 0. */
  choose(choices) {
    let left = this.below(choices.reduce((sum, [weight]) => sum + Number(weight), 0));
    return choices.find(([weight]) => (left -= Number(weight)) < 0)[1]();
  }
}
