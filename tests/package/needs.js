// What some scenarios need, and not every platform has.

/** As `globalThis.gc`, which may give a promise. */
export const COLLECTIONS = "forced collections";
export const HEAP_SIZE = "the size of JavaScript's heap";

/**
 * Marks a scenario, to be skipped on a platform that is known to lack one of these.
 * @param {string[]} needs
 * @param {Function} scenario
 */
export const needing = (needs, scenario) => Object.assign(scenario, { needs });
