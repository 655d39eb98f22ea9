// The checks of each native platform. Each installs what it needs, and throws a `Failure` if it fails.

/** @type {Record<string, () => void | Promise<void>>} */
export const NATIVE_PLATFORMS = {};
