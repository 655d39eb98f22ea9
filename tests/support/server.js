// Serves a folder on the loopback interface.

import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** `pages` are further responses by path: `{ body, headers }`. */
export async function serve(folder, pages = {}) {
  const server = http.createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const file = path.join(folder, pathname);
    const page = pages[pathname] ?? (fs.statSync(file, { throwIfNoEntry: false })?.isFile() && { body: fs.readFileSync(file) });
    response.writeHead(page ? 200 : 404, { "content-type": TYPES[path.extname(pathname)] ?? "text/plain", ...page.headers });
    response.end(page.body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
