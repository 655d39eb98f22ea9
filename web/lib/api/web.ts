// The platform of browsers and Workers.

import type { Platform } from "./host.js";

export async function fetchBytes(url: URL): Promise<BufferSource> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href} answered with status ${response.status}`);
  return response.arrayBuffer();
}

/** The console takes whole lines. */
function output(stream: "stdout" | "stderr"): (bytes: Uint8Array) => void {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (bytes) => {
    const lines = (unfinished + decoder.decode(bytes, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) console[stream === "stdout" ? "log" : "error"]("%s", line);
  };
}

export const WEB: Platform = { fetchBytes, output };
