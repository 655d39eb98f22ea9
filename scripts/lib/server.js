// Serves a folder on the loopback interface.

import fs from "node:fs";
import http from "node:http";
import path from "node:path";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** @typedef {{ body: string | Buffer, headers?: Record<string, string> }} Page */

/**
 * @param {string} folder
 * @param {Record<string, Page>} [pages] Further responses, by path.
 */
export async function serve(folder, pages = {}) {
  const server = http.createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const file = path.join(folder, pathname);
    /** @type {Page | undefined} */
    const page = pages[pathname] ?? (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? { body: fs.readFileSync(file) } : undefined);
    response.writeHead(page ? 200 : 404, { "content-type": TYPES[path.extname(pathname)] ?? "text/plain", ...page?.headers });
    response.end(page?.body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}
