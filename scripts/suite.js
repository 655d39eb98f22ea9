// Runs the official Lua test suite, unmodified, from a folder that the caller names.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { plainEnvironment } from "./lib/lua.js";
import { commandFor, HOSTS, HOSTS_AND_CHECKED, isBuilt } from "./lib/paths.js";
import { capture, Failure, main, positiveInteger, quote } from "./lib/process.js";
import { buildCommand, choose, excerpt, MODES, withMemoryCap } from "./lib/runs.js";

const USAGE = `usage: npm run suite -- FOLDER [NAME...] [OPTION...] [-- ENGINE-FLAG...]
  FOLDER             testes/ of Lua 5.4.8, or of 5.5.0 with -- --lua=5.5
  NAME               run only these files, such as gc or strings
  --host HOST        ${HOSTS_AND_CHECKED.join(", ")} (default: all but checked)
  --mode MODE        ${Object.keys(MODES).join(", ")} (default: default and compile)
  --timeout SECONDS  for each run (default: 300)
  --memory MB        the address space of a native run, on Linux (default: 4096)
--host and --mode may be repeated, or given a list with commas.`;

/** The suite's other files test Lua's C interface and its own command, or need huge amounts of memory. */
const FILES = `attrib bitwise calls closure constructs coroutine cstack db errors events files gc gengc goto
  literals locals math nextvar pm sort strings tpack utf8 vararg verybig`.split(/\s+/);

/** The suite's own switches for a portable run without Lua's internal test library. */
const SETTINGS = "_U=true _soft=true _port=true _nomsg=true";

/** @param {string[]} words */
function parseOptions(words) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const { values, positionals } = parseArgs({
    args: words.slice(0, end),
    allowPositionals: true,
    options: {
      host: { type: "string", multiple: true },
      mode: { type: "string", multiple: true },
      timeout: { type: "string", default: "300" },
      memory: { type: "string", default: "4096" },
      help: { type: "boolean" },
    },
  });
  const [folder, ...names] = positionals;
  return {
    folder,
    names: names.length > 0 ? names.map((name) => path.basename(name, ".lua")) : FILES,
    hosts: choose("host", values.host ?? HOSTS, HOSTS_AND_CHECKED),
    modes: choose("mode", values.mode ?? ["default", "compile"], Object.keys(MODES)),
    timeoutSeconds: positiveInteger("timeout", values.timeout),
    megabytes: positiveInteger("memory", values.memory),
    engineFlags: words.slice(end + 1),
    help: values.help,
  };
}

await main(async () => {
  const { folder, names, hosts, modes, timeoutSeconds, megabytes, engineFlags, help } = parseOptions(
    process.argv.slice(2),
  );
  if (help) return console.log(USAGE);
  if (folder === undefined) throw new Failure(`name the suite's folder\n${USAGE}`);
  // npm starts scripts in the project's root, wherever it was called.
  const cwd = path.resolve(process.env.INIT_CWD ?? ".", folder);
  for (const name of names) {
    if (!FILES.includes(name)) throw new Failure(`"${name}" is not one of ${FILES.join(", ")}`);
    if (!fs.existsSync(path.join(cwd, `${name}.lua`))) throw new Failure(`${cwd} has no ${name}.lua`);
  }
  const unbuilt = hosts.find((host) => !isBuilt("trufa", host));
  if (unbuilt) throw new Failure(`trufa is not built for ${unbuilt}: run \`${buildCommand(unbuilt)}\``);

  const runs = hosts.flatMap((host) => modes.flatMap((mode) => names.map((name) => ({ host, mode, name }))));
  let failed = 0;
  for (const { host, mode, name } of runs) {
    const flags = ["--compilation-exceptions-are-fatal", ...(MODES[mode] ?? []), ...engineFlags];
    const words = [...commandFor("trufa", host), ...flags, "-e", SETTINGS, `${name}.lua`];
    const command = withMemoryCap(words, host, megabytes);
    const { problem, stderr, seconds } = await capture(command, { cwd, env: plainEnvironment, timeoutSeconds });
    const title = `${name} (${host}, ${mode})`;
    if (problem === undefined) {
      console.log(`ok   ${title} ${seconds.toFixed(2)} s`);
      continue;
    }
    failed++;
    const replay = `replay: (${quote(["cd", cwd])} && ${quote(command)})`;
    console.log([`FAIL ${title}: ${problem}`, ...excerpt(stderr), replay].join("\n  "));
  }
  console.log(`${runs.length - failed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
});
