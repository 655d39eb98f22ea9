// A service that runs its tenants' scripts. It has no accounts, so it listens only on this machine.
//
//   node examples/service.js 8080
//   curl -X PUT localhost:8080/acme -d 'return function(order) return { total = order.price * 2 } end'
//   curl localhost:8080/acme -d '{"price": 21}'

import http from "node:http";
import { createLua, json, LuaError } from "trufa";

const MAX_TENANTS = 50;
const MAX_BODY_BYTES = 1 << 20;
const LIMITS = { isolated: true, memoryLimit: 16 << 20, budget: 50e6, timeoutMs: 2000 };

/** @type {Map<string, { lua: import("trufa").Lua, handler: Function }>} */
const tenants = new Map();

class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Stands for a database, whose queries stop with the run that has asked.
 * @param {unknown} currency
 * @param {AbortSignal} signal
 */
async function exchangeRate(currency, signal) {
  signal.throwIfAborted();
  const rate = new Map([["EUR", 1], ["CHF", 2]]).get(String(currency));
  if (rate === undefined) throw Object.assign(new Error("no such currency"), { code: "NOT_FOUND" });
  return rate;
}

/**
 * A script returns the function that handles its tenant's requests.
 * @param {string} name
 * @param {Buffer} source
 */
async function deploy(name, source) {
  const lua = await createLua({ ...LIMITS, stdout: () => {} });
  try {
    lua.set("json", json);
    lua.set("rate", (/** @type {unknown} */ currency) => exchangeRate(currency, lua.signal));
    const [handler] = await lua.run(source, { name: `${name}.lua`, live: true });
    if (typeof handler !== "function") throw new Refusal(422, "the script must return a function");
    if (!tenants.has(name) && tenants.size >= MAX_TENANTS) throw new Refusal(507, "there is no room for another tenant");
    tenants.get(name)?.lua.close();
    tenants.set(name, { lua, handler });
    return { deployed: name };
  } catch (error) {
    lua.close();
    throw error;
  }
}

/**
 * @param {string} name
 * @param {Buffer} body
 */
async function invoke(name, body) {
  const tenant = tenants.get(name);
  if (!tenant) throw new Refusal(404, "no such tenant");
  const input = JSON.parse(new TextDecoder().decode(body));
  const [result = null] = await tenant.lua.call(/** @type {() => unknown} */ (tenant.handler), [input], { json: true });
  return result;
}

/** @param {http.IncomingMessage} request */
async function answer(request) {
  const name = /^\/(\w{1,40})$/.exec(request.url ?? "")?.[1];
  if (name === undefined) throw new Refusal(404, "the path must be a tenant's name");
  const chunks = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw new Refusal(413, `the body is over ${MAX_BODY_BYTES} bytes`);
  if (request.method === "PUT") return deploy(name, Buffer.concat(chunks));
  if (request.method === "POST") return invoke(name, Buffer.concat(chunks));
  throw new Refusal(405, "PUT a script, or POST its input");
}

/**
 * @param {unknown} error
 * @returns {[status: number, body: object]}
 */
function describe(error) {
  if (error instanceof LuaError) return [422, { error: error.kind, traceback: error.traceback }];
  if (error instanceof Refusal) return [error.status, { error: error.message }];
  if (error instanceof SyntaxError) return [400, { error: `the body is not JSON: ${error.message}` }];
  console.error(error);
  return [500, { error: "internal error" }];
}

const server = http.createServer(async (request, response) => {
  const [status, body] = await answer(request).then((result) => /** @type {const} */ ([200, result]), describe);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`Listening on http://127.0.0.1:${port}`);
});
