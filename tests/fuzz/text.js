// Source text as a tree, any part of which can give way to something simpler.

class Part {
  constructor(simplest, pieces) {
    this.simplest = simplest;
    this.pieces = pieces;
    this.isCut = false;
  }

  toString() {
    return this.isCut ? this.simplest : this.pieces.join("");
  }

  /** Itself and the parts within it that are not cut, outermost first. */
  *parts() {
    if (this.isCut) return;
    yield this;
    for (const piece of this.isCut ? [] : this.pieces) if (piece instanceof Part) yield* piece.parts();
  }
}

/** A template tag for parts that can shrink to `simplest`, or with `undefined` only within. */
function shrinkingTo(simplest) {
  return (strings, ...values) => new Part(simplest, strings.flatMap((text, index) => [text].concat(values[index] ?? [])));
}

export const fixed = shrinkingTo(undefined);
export const statement = shrinkingTo("");
export const number = shrinkingTo("1");
export const truth = shrinkingTo("true");
export const table = shrinkingTo("T1");
export const text = shrinkingTo("'s'");

export function separated(parts, separator) {
  return parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part]));
}

/** Cuts whatever parts it can while the program still fails. */
export async function shrink(program, fails) {
  for (let hasShrunk = true; hasShrunk; ) {
    hasShrunk = false;
    for (const part of program.parts()) {
      if (part.simplest === undefined || String(part).length <= part.simplest.length) continue;
      part.isCut = true;
      part.isCut = await fails(program);
      hasShrunk ||= part.isCut;
    }
  }
}
