// Starts WebKitGTK on a display of its own, and drives it through WebDriver.

import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { setTimeout } from "node:timers/promises";
import { Failure } from "../lib/process.js";
import { installFromDebian } from "../lib/tools.js";
import { firstLine, PATIENCE_MILLISECONDS } from "./browsers.js";

const RETRY_MILLISECONDS = 100;

/** The driver cannot choose one and tell. */
async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [parameters]
 */
async function request(method, url, parameters) {
  const response = await fetch(url, { method, body: JSON.stringify(parameters) });
  const { value } = await response.json();
  if (!response.ok) throw new Failure(`WebKit's driver says: ${value.error} ${value.message}`);
  return value;
}

/** @param {string} origin */
async function waitForDriver(origin) {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  while (!(await request("GET", `${origin}/status`).catch(() => false))) {
    if (Date.now() > deadline) throw new Failure("WebKit's driver did not start");
    await setTimeout(RETRY_MILLISECONDS);
  }
}

/** @returns {Promise<import("./browsers.js").Browser>} */
export async function launchWebKit() {
  installFromDebian(["webkit2gtk-driver", "xvfb"]);
  const display = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1440x900x24"], { stdio: ["ignore", "pipe", "ignore"] });
  const env = { ...process.env, DISPLAY: `:${await firstLine(display)}`, GDK_BACKEND: "x11" };
  const port = await freePort();
  const driver = spawn("WebKitWebDriver", [`--port=${port}`], { env, stdio: "ignore" });
  const stop = () => {
    driver.kill();
    display.kill();
  };
  try {
    return await openSession(`http://127.0.0.1:${port}`, stop);
  } catch (error) {
    stop();
    throw error;
  }
}

/**
 * A session for automation has no stored data, and loads nothing by itself.
 * @param {string} origin
 * @param {() => void} stop
 * @returns {Promise<import("./browsers.js").Browser>}
 */
async function openSession(origin, stop) {
  await waitForDriver(origin);
  const alwaysMatch = { timeouts: { script: PATIENCE_MILLISECONDS } };
  const { sessionId, capabilities } = await request("POST", `${origin}/session`, { capabilities: { alwaysMatch } });
  const session = `${origin}/session/${sessionId}`;
  return {
    version: `WebKitGTK ${capabilities.browserVersion}`,
    visit: (url) => request("POST", `${session}/url`, { url }),
    evaluate: (expression) => request("POST", `${session}/execute/sync`, { script: `return ${expression}`, args: [] }),
    close: () => request("DELETE", session).finally(stop),
  };
}
