// The engine options that the page offers.

import * as v from "valibot";

export type Value = boolean | number | string;

/** The options that differ from their defaults, by their names in JavaScript. */
export type Settings = Record<string, Value>;

export interface Control {
  key: string;
  label: string;
  /** The engine's default. A test keeps the two equal. */
  initial: Value;
  choices?: string[];
  /** Whether a number may have a fraction. */
  isReal?: boolean;
  /** Whether it is lowered, and not raised, to allow more. */
  isFloor?: boolean;
  /** The inliners that read it, if not all do. */
  inliners?: string[];
}

const GRAPH_DECISIONS = ["static-size", "minimum-code-size", "dynamic-size", "greedy-size", "greedy-machine-code", "weight-based"];

export const GROUPS: Record<string, Control[]> = {
  Compilation: [
    { key: "jit", label: "Compile hot code", initial: true },
    { key: "compilationPolicy", label: "Policy", initial: "default", choices: ["default", "timed"] },
    { key: "compilationThreshold", label: "Calls and iterations before compiling", initial: 5000 },
    { key: "minInvokeThreshold", label: "Calls before compiling", initial: 3 },
    { key: "osrThreshold", label: "Iterations before a loop entry", initial: 10000 },
    { key: "invalidationReprofileCount", label: "Calls to wait after an invalidation", initial: 3 },
  ],
  Inlining: [
    { key: "inliningPolicy", label: "Inliner", initial: "tree", choices: ["tree", "greedy", "graph", "off"] },
    { key: "inliningMaxCallerSize", label: "Node budget of a caller", initial: 400, inliners: ["tree", "greedy"] },
    { key: "maxRecursiveInlining", label: "Recursion limit", initial: 4, inliners: ["tree"] },
    { key: "inliningMaxCalleeSize", label: "Largest callee", initial: 250, inliners: ["greedy"] },
    { key: "inliningMinFrequency", label: "Lowest frequency", initial: 0.3, isReal: true, isFloor: true, inliners: ["greedy"] },
    { key: "inliningMaxRecursiveDepth", label: "Nested copies of a function", initial: 2, inliners: ["greedy"] },
    { key: "graphDecision", label: "Formula", initial: "greedy-size", choices: GRAPH_DECISIONS, inliners: ["graph"] },
    { key: "graphOrder", label: "Order", initial: "control-flow", choices: ["control-flow", "priority"], inliners: ["graph"] },
    { key: "maxGreedyInlineSize", label: "Callee size, greedy formulas", initial: 100, inliners: ["graph"] },
    { key: "maxInlineSize", label: "Callee size, other formulas", initial: 35, inliners: ["graph"] },
    { key: "maxInlineWeight", label: "Weight limit", initial: 1.25, isReal: true, inliners: ["graph"] },
    { key: "smallCompiledCodeSize", label: "Bytes of a compiled callee", initial: 2200, inliners: ["graph"] },
    { key: "maxDesiredSize", label: "IR budget of a caller", initial: 3000, inliners: ["graph"] },
    { key: "maxInlineLevel", label: "Deepest nesting", initial: 30, inliners: ["graph"] },
    { key: "graphMaxRecursiveInlining", label: "Recursions on a chain", initial: 1, inliners: ["graph"] },
    { key: "inlinePolymorphicCalls", label: "Inline polymorphic calls", initial: true },
    { key: "inlineMegamorphicCalls", label: "Inline megamorphic calls", initial: false },
  ],
  Splitting: [
    { key: "splitting", label: "Split callees", initial: true },
    { key: "splittingPolicy", label: "Split by", initial: "polymorphism", choices: ["polymorphism", "size"] },
    { key: "splittingMaxCalleeSize", label: "Largest callee to split", initial: 100 },
  ],
};

export const CONTROLS = Object.values(GROUPS).flat();
export const MAX_NUMBER = 2 ** 32 - 1;

export function valueOf({ key, initial }: Control, settings: Settings): Value {
  return settings[key] ?? initial;
}

/** The controls whose values differ between two sets of settings. */
export function differences(a: Settings, b: Settings): Control[] {
  return CONTROLS.filter((control) => valueOf(control, a) !== valueOf(control, b));
}

export function isSameInEffect(a: Settings, b: Settings): boolean {
  return differences(a, b).length === 0;
}

/** The option as the commands take it. */
export function flagOf({ key }: Control): string {
  return `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function schemaOf({ initial, choices, isReal }: Control): v.GenericSchema<Value> {
  if (choices) return v.picklist(choices);
  if (typeof initial === "boolean") return v.boolean();
  const number = v.pipe(v.number(), v.minValue(0), v.maxValue(MAX_NUMBER));
  return isReal ? number : v.pipe(number, v.integer());
}

/** Links and stored state can set these options and no others. */
export const settingsSchema = v.strictObject(
  Object.fromEntries(CONTROLS.map((control) => [control.key, v.exactOptional(schemaOf(control))])),
) as v.GenericSchema<Settings>;
