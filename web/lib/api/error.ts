import type { FAILURE_KINDS } from "./codes.js";
import type { Frame } from "./types.js";

function describe({ name, source, line }: Frame): string {
  return `\n\t${source}:${line}: in ${name === "main" ? "main chunk" : `function '${name}'`}`;
}

/** A failure of a script. Its `cause` is what a host function threw, or an abort's reason. */
export class LuaError extends Error {
  override readonly name = "LuaError";
  readonly kind: (typeof FAILURE_KINDS)[number];
  /** What the script raised. */
  readonly value: unknown;
  /** Where it happened, innermost first. */
  readonly frames: Frame[];

  constructor(kind: LuaError["kind"], message: string, details: { value?: unknown; frames?: Frame[] } & ErrorOptions) {
    super(message, details);
    this.kind = kind;
    this.value = details.value;
    this.frames = details.frames ?? [];
  }

  /** The message and the frames, for the script's author. */
  get traceback(): string {
    return `${this.message}\nstack traceback:${this.frames.map(describe).join("")}`;
  }
}

export function outOfMemory(): never {
  const message = "not enough memory";
  throw new LuaError("memory", message, { value: message });
}
