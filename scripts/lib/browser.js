// Starts headless Chromium for the tests and benchmarks that need a browser.

import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome.exe"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** A browser that has just started is busy for a while, and so is one that has just run a program. */
export const SETTLING_MILLISECONDS = 1500;

function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const candidates = process.env.CHROMIUM ? [process.env.CHROMIUM] : [...onPath, MAC_CHROME, chromium.executablePath()];
  const found = candidates.find((file) => fs.existsSync(file));
  if (found) return found;
  throw new Error(
    "This needs Chromium. Install it (`apt-get install chromium`, or `npx playwright-core install chromium`), " +
      "or set CHROMIUM to the path of Chromium or Chrome.",
  );
}

/**
 * Playwright gives it an empty profile, and turns its background networking off.
 * @param {string[]} [args]
 */
export function launchChromium(args = []) {
  return chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic", ...args] });
}
