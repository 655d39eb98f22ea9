// Numeric buffers, which lie in the engine's memory.

import type { Bridge } from "./bridge.js";
import { outOfMemory } from "./error.js";
import { bridgeOf, Value } from "./handles.js";
import type { Instance } from "./instance.js";
import type { LuaBuffer, NumericArray } from "./types.js";

/** In the order of `pushBuffer` in `src/engine.rs`. */
const ARRAY_TYPES = ["Float64Array", "Float32Array", "Int32Array", "Uint32Array", "Uint8Array"];
const MAX_LENGTH = 2 ** 32 - 1;

type ArrayType<Items> = new (buffer: ArrayBuffer, byteOffset: number, length: number) => Items;

/** The memories of which the host has been given a view. */
const viewed = new WeakSet<ArrayBufferLike>();

/** Empties every view of an instance's memory, so that none can write to what is about to be freed. */
export function detachViews({ memory }: Instance): void {
  if (viewed.has(memory.buffer)) memory.grow(0);
}

/** A view may outlive its handle, so a buffer lasts until it is released. */
const unreleased = new WeakMap<Bridge, Set<object>>();

class Buffer<Items extends NumericArray> extends Value implements LuaBuffer<Items> {
  readonly length: number;
  readonly #type: ArrayType<Items>;
  readonly #address: number;
  #array: Items | undefined;
  #isReleased = false;

  constructor(type: ArrayType<Items>, address: number, length: number) {
    super();
    this.length = length;
    this.#type = type;
    this.#address = address;
  }

  get array(): Items {
    // A view that has been detached is empty.
    if (this.#array?.length) return this.#array;
    const { isUsable, instance } = bridgeOf(this);
    if (!isUsable || this.#isReleased) throw new TypeError("the buffer has been released, or its engine closed");
    viewed.add(instance.memory.buffer);
    this.#array = new this.#type(instance.memory.buffer, this.#address, this.length);
    return this.#array;
  }

  override release(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    detachViews(bridgeOf(this).instance);
    unreleased.get(bridgeOf(this))?.delete(this);
    super.release();
  }
}

export function newBuffer<Items extends NumericArray>(bridge: Bridge, type: ArrayType<Items>, length: number): LuaBuffer<Items> {
  const format = ARRAY_TYPES.indexOf(type?.name);
  if (format < 0) throw new TypeError(`a buffer's type must be one of ${ARRAY_TYPES.join(", ")}`);
  if (!Number.isInteger(length) || length < 0 || length > MAX_LENGTH) throw new RangeError(`a buffer cannot have the length ${length}`);
  return bridge.enter((base) => {
    const buffer = new Buffer(type, bridge.engine.pushBuffer(format, length) ?? outOfMemory(), length);
    bridge.handles.adopt(base, buffer);
    unreleased.set(bridge, (unreleased.get(bridge) ?? new Set()).add(buffer));
    return buffer;
  });
}
