// Starts Firefox. Puppeteer gives it an empty profile, which turns its updates and telemetry off.

import puppeteer from "puppeteer-core";
import { installFromDebian } from "../lib/tools.js";
import { PATIENCE_MILLISECONDS } from "./browsers.js";

const PREFERENCES = {
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  // The pages are at 127.0.0.1, and no other host is to be found.
  "network.dns.disabled": true,
  // Gives a page a way to force a collection.
  "dom.testing.testutils.enabled": true,
};

/** @returns {Promise<import("./browsers.js").Browser>} */
export async function launchFirefox() {
  if (!process.env.FIREFOX) installFromDebian(["firefox-esr"]);
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
    extraPrefsFirefox: PREFERENCES,
    timeout: PATIENCE_MILLISECONDS,
    protocolTimeout: PATIENCE_MILLISECONDS,
  });
  const page = await browser.newPage();
  return {
    version: await browser.version(),
    visit: (url) => page.goto(url, { timeout: PATIENCE_MILLISECONDS }),
    evaluate: (expression) => page.evaluate(expression),
    close: () => browser.close(),
  };
}
