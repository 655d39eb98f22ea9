// The checks of each JavaScript platform. Each installs what it needs, and throws a `Failure` if it fails.

/** @type {Record<string, () => void | Promise<void>>} */
export const JAVASCRIPT_PLATFORMS = {};
