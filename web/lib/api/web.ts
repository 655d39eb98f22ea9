// Fetching and printing, in browsers and Workers.

async function fetchOk(url: URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href} answered with status ${response.status}`);
  return response;
}

export async function fetchBytes(url: URL): Promise<BufferSource> {
  return (await fetchOk(url)).arrayBuffer();
}

/** A module that is streamed is checked as it arrives, and some browsers keep its machine code for the next visit. */
export async function fetchModule(url: URL): Promise<WebAssembly.Module> {
  const response = await fetchOk(url);
  const canStream = response.headers.get("content-type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

/** The console takes whole lines. */
export function consoleOutput(stream: "stdout" | "stderr"): (bytes: Uint8Array) => void {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (bytes) => {
    const lines = (unfinished + decoder.decode(bytes, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) console[stream === "stdout" ? "log" : "error"]("%s", line);
  };
}
