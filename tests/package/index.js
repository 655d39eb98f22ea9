// The package's promises, as scenarios by subject. Each takes `{ wasmBytes }`.

export { default as awaiting } from "./awaiting.js";
export { default as engine } from "./engine.js";
export { default as handles } from "./handles.js";
export { default as limits } from "./limits.js";
export { default as memory } from "./memory.js";
export { default as values } from "./values.js";
