// A canvas game whose rules are in game.lua. The page gives the script live objects and a buffer, and draws that.

import { createLua, LuaError } from "trufa";

/** A sprite is its x, y, width, height and hue. */
const SPRITE_NUMBERS = 5;
const MAX_SPRITES = 2000;
const MAX_STEP_SECONDS = 1 / 30;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const status = /** @type {HTMLOutputElement} */ (document.querySelector("output"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

// A script that never returns costs one frame's time-out, and not the page.
const lua = await createLua({ memoryLimit: 32 << 20, timeoutMs: 1000 });
const sprites = lua.buffer(Float32Array, SPRITE_NUMBERS * MAX_SPRITES);
const keyboard = new EventTarget();
lua.set("sprites", sprites);
lua.set("keyboard", lua.ref(keyboard));
lua.set("screen", { width: canvas.width, height: canvas.height });
lua.set("show", (/** @type {string} */ text) => void (status.textContent = text));

// A real event would lead the script to the whole page, so it gets one that has only the key.
for (const type of /** @type {const} */ (["keydown", "keyup"])) {
  addEventListener(type, ({ key }) => keyboard.dispatchEvent(new KeyboardEvent(type, { key })));
}

/** @param {number} count */
function draw(count) {
  const numbers = sprites.array;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (let start = 0; start < Math.min(count, MAX_SPRITES) * SPRITE_NUMBERS; start += SPRITE_NUMBERS) {
    const [x = 0, y = 0, width = 0, height = 0, hue = 0] = numbers.subarray(start, start + SPRITE_NUMBERS);
    pen.fillStyle = `hsl(${hue} 80% 60%)`;
    pen.fillRect(x, y, width, height);
  }
}

const nextFrame = () => /** @type {Promise<number>} */ (new Promise(requestAnimationFrame));

try {
  const source = await (await fetch(new URL("game.lua", import.meta.url))).text();
  /** @type {[(seconds: number) => number]} */
  const [update] = await lua.run(source, { name: "game.lua" });
  for (let before = await nextFrame(); ; ) {
    const now = await nextFrame();
    draw(update(Math.min((now - before) / 1000, MAX_STEP_SECONDS)));
    before = now;
  }
} catch (error) {
  status.textContent = error instanceof LuaError ? error.traceback : String(error);
}
