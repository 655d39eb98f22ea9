// The engine inside a JavaScript module, for a bundler that does not bring its Wasm file along.

import base64 from "./trufa/base64.js";

const text = atob(base64);

/** For the option `wasm`. */
export const wasm: Uint8Array = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
