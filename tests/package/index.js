// The package's promises, as scenarios by subject. Each takes `{ wasmBytes }`.

export { default as awaiting } from "./awaiting.js";
export { default as budgets } from "./budgets.js";
export { default as buffers } from "./buffers.js";
export { default as collections } from "./collections.js";
export { default as engine } from "./engine.js";
export { default as errors } from "./errors.js";
export { default as files } from "./files.js";
export { default as handles } from "./handles.js";
export { default as json } from "./json.js";
export { default as limits } from "./limits.js";
export { default as memory } from "./memory.js";
export { default as methods } from "./methods.js";
export { default as profiles } from "./profiles.js";
export { default as promises } from "./promises.js";
export { default as slices } from "./slices.js";
export { default as tenants } from "./tenants.js";
export { default as values } from "./values.js";
