// Instances of the engine's module. Engines share one, as a browser allows only about a hundred.

import bindings from "../trufa/factory.js";
import type { LuaOptions } from "./types.js";

export interface Instance {
  readonly Engine: ReturnType<typeof bindings>["Engine"];
  readonly memory: WebAssembly.Memory;
  enginesMade: number;
  /** What cut it off in the midst of its work. Its memory cannot be trusted since. */
  crash?: unknown;
}

type Wasm = NonNullable<LuaOptions["wasm"]>;

/** Gives the module at a URL. */
export type Fetcher = (url: URL) => Promise<WebAssembly.Module>;

/** An instance's memory and table never shrink. Past these it gets no more engines, and goes with its last. */
const MAX_ENGINES = 256;
const MAX_BYTES = 128 << 20;

interface Source {
  module: Promise<WebAssembly.Module>;
  instance?: Promise<Instance>;
}

const byAddress = new Map<string, Source>();
const byObject = new WeakMap<object, Source>();

function sourceOf(wasm: Wasm, fetchModule: Fetcher): Source {
  const known = wasm instanceof URL ? byAddress.get(wasm.href) : byObject.get(wasm);
  if (known) return known;
  const compile = async (): Promise<WebAssembly.Module> => {
    if (wasm instanceof URL) return fetchModule(wasm);
    const isBytes = ArrayBuffer.isView(wasm) || "byteLength" in wasm;
    return isBytes ? WebAssembly.compile(wasm as BufferSource) : (wasm as WebAssembly.Module);
  };
  const source = { module: compile() };
  if (wasm instanceof URL) byAddress.set(wasm.href, source);
  else byObject.set(wasm, source);
  source.module.catch(() => (wasm instanceof URL ? byAddress.delete(wasm.href) : byObject.delete(wasm)));
  return source;
}

async function instantiate(module: Promise<WebAssembly.Module>): Promise<Instance> {
  const { Engine, default: initialize } = bindings();
  const { memory } = await initialize({ module_or_path: await module });
  return { Engine, memory, enginesMade: 0 };
}

function hasRoom(instance: Instance): boolean {
  return !instance.crash && instance.enginesMade < MAX_ENGINES && instance.memory.buffer.byteLength < MAX_BYTES;
}

/** An instance for one more engine, or for that engine alone. */
export async function instanceOf(wasm: Wasm, fetchModule: Fetcher, isIsolated: boolean): Promise<Instance> {
  const source = sourceOf(wasm, fetchModule);
  if (isIsolated) return instantiate(source.module);
  for (;;) {
    const pending = (source.instance ??= instantiate(source.module));
    const instance = await pending.catch((error: unknown) => {
      source.instance = undefined;
      throw error;
    });
    if (hasRoom(instance)) {
      instance.enginesMade += 1;
      return instance;
    }
    if (source.instance === pending) source.instance = undefined;
  }
}
