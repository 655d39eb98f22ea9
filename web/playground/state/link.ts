// Links: `#v1.`, and a draft as JSON, compressed, in URL-safe base64. A fragment never reaches a server.

import { checkDraft, type Draft } from "./draft.ts";

const VERSION = 1;
/** zlib's format, whose checksum catches a link that was cut or altered. */
const COMPRESSION = "deflate";
const MAX_BYTES = 2 << 20;

export async function encodeLink(draft: Draft): Promise<string> {
  const json = new Blob([JSON.stringify(draft)]);
  if (json.size > MAX_BYTES) throw new Error("This program is too long for a link.");
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream(COMPRESSION))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Rejects with a message for the user. */
export async function decodeLink(hash: string): Promise<Draft> {
  const [, version, payload = ""] = /^#v(\d+)\.(.*)$/.exec(hash) ?? [];
  if (version !== undefined && Number(version) !== VERSION) {
    throw new Error(`This link has format version ${version}, and this playground reads version ${VERSION}.`);
  }
  const json = await unpack(payload).catch((cause: unknown) => {
    const fault = cause instanceof RangeError ? "it holds more than 2 MB" : "it may have been cut short when it was copied";
    throw new Error(`This link is damaged: ${fault}.`, { cause });
  });
  try {
    return checkDraft(json);
  } catch (cause) {
    throw new Error(`This link is damaged: ${(cause as Error).message}.`, { cause });
  }
}

async function unpack(payload: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream(COMPRESSION));
  const [reader, chunks] = [stream.getReader(), [] as Uint8Array<ArrayBuffer>[]];
  for (let size = 0; ; ) {
    const { value } = await reader.read();
    if (!value) return JSON.parse(await new Blob(chunks).text());
    size += value.length;
    if (size > MAX_BYTES) throw new RangeError("too large");
    chunks.push(value);
  }
}
