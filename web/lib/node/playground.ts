// Serves the built playground to this machine alone.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { fileURLToPath } from "node:url";

const SITE = fileURLToPath(new URL("../../../dist", import.meta.url));
const USUAL_PORT = 8054;

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** Holds the whole site in memory, so no request ever names a file on disk. */
function readSite(): Map<string, Buffer> {
  if (!fs.existsSync(path.join(SITE, "index.html"))) throw new Error("the playground is not built; run `npm run build`");
  const names = fs.readdirSync(SITE, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => fs.statSync(path.join(SITE, name)).isFile());
  return new Map(files.map((name) => [`/${name.replaceAll(path.sep, "/")}`, fs.readFileSync(path.join(SITE, name))]));
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new Error(`PORT needs a number from 0 to 65535, not '${text}'`);
  return Number(text);
}

async function listen(server: http.Server, chosen: number | undefined): Promise<void> {
  const port = chosen ?? USUAL_PORT;
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (cause) {
    const isTaken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
    if (isTaken && chosen === undefined) return listen(server, 0);
    throw new Error(`cannot serve on port ${port}: ${isTaken ? "it is in use" : (cause as Error).message}`, { cause });
  }
}

/** Serves until the process is ended. `words` are the command's other arguments. */
export async function servePlayground(words: string[]): Promise<void> {
  try {
    if (words.length > 0) throw new Error("--playground takes no other arguments; PORT chooses the port");
    const [site, port] = [readSite(), process.env.PORT ? parsePort(process.env.PORT) : undefined];
    const server = http.createServer((request, response) => {
      const name = (request.url ?? "").replace(/\?.*/, "").replace(/^\/$/, "/index.html");
      const body = site.get(name);
      const type = (body && TYPES[path.extname(name)]) ?? "text/plain; charset=utf-8";
      response.writeHead(body ? 200 : 404, { "content-type": type, "cache-control": "no-cache" }).end(body ?? "Not found\n");
    });
    await listen(server, port);
    console.log(`The playground is at http://localhost:${(server.address() as AddressInfo).port}/ (Ctrl-C stops it)`);
  } catch (error) {
    console.error(`trufa: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
