// Runs the scenarios one by one, for the platforms that `node:test` does not drive.

import * as subjects from "./index.js";

const SCENARIOS = new Map(
  Object.entries(subjects).flatMap(([subject, scenarios]) =>
    Object.entries(scenarios).map(([name, scenario]) => [`${subject}: ${name}`, scenario]),
  ),
);

export const titles = () => [...SCENARIOS.keys()];

/** The caller says what its platform `lacks`, so that nothing is skipped by accident. */
export async function attempt(title, wasmBytes, lacks = []) {
  const scenario = SCENARIOS.get(title);
  const lacking = lacks.filter((facility) => scenario.needs?.includes(facility));
  if (lacking.length > 0) return { kind: "skipped", detail: `needs ${lacking.join(" and ")}` };
  try {
    await scenario({ wasmBytes });
    return { kind: "passed" };
  } catch (error) {
    // Only V8 puts the message in the stack.
    return { kind: "failed", detail: `${error}\n${error?.stack ?? ""}` };
  }
}
