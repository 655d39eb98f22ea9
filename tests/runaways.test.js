// Each kind of runaway program meets its limit, on each host, with the JIT and without.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { describe, test } from "node:test";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, HOSTS } from "../scripts/lib/paths.js";
import { ENDLESS, GREEDY, needsFiles } from "./support/runaways.js";

/** A time-out that leaks is late by minutes, so a busy machine gets plenty of room. */
const PATIENCE_MILLISECONDS = 10_000;
const MAX_PEAK_KILOBYTES = 300 << 10;

const isLinux = process.platform === "linux";

/** Runs a program, then prints its error and the process's peak memory. */
const measured = (source) => `print(pcall(function() ${source}\nend))
  local status = io.open("/proc/self/status")
  print(status and status:read("a"):match("VmHWM:%s*(%d+)") or 0)`;

function run(host, words, timeout) {
  const [program, ...prefix] = commandFor("trufa", host);
  const options = { env: plainEnvironment, timeout, killSignal: "SIGKILL" };
  return new Promise((resolve) => {
    execFile(program, [...prefix, ...words], options, (error, stdout, stderr) => {
      resolve({ status: error ? (error.signal ?? error.code) : 0, stdout, stderr });
    });
  });
}

for (const host of HOSTS) {
  for (const flags of [[], ["--no-jit"]]) {
    describe(`runaways, ${[host, ...flags].join(" ")}`, { concurrency: 2 }, () => {
      for (const program of ENDLESS) {
        test(`--timeout stops ${program.name}`, { skip: needsFiles(program) && !isLinux }, async () => {
          const words = [...flags, "--timeout=0.2", "-e", `\n${program.source}`];
          const { status, stderr } = await run(host, words, PATIENCE_MILLISECONDS);
          assert.deepEqual([status, stderr], [124, "trufa: timed out after 0.2 s\n"]);
        });
      }

      test("--timeout stops errors whose messages the memory limit refuses", async () => {
        const source = "local message = ('a'):rep(15e6) while true do pcall(error, message) end";
        const words = [...flags, "--timeout=0.2", "--memory-limit=16M", "-e", source];
        assert.equal((await run(host, words, PATIENCE_MILLISECONDS)).status, 124);
      });

      test("a huge path is refused as the system refuses it", { skip: !isLinux }, async () => {
        const source = "local path = ('a'):rep(1e6) print(select(3, io.open(path)), select(3, os.remove(path)))";
        assert.equal((await run(host, [...flags, "-e", source], PATIENCE_MILLISECONDS)).stdout, "36\t36\n");
      });

      for (const program of GREEDY) {
        test(`--memory-limit bounds ${program.name}`, { skip: needsFiles(program) && !isLinux }, async () => {
          const words = [...flags, "--memory-limit=16M", "-e", measured(program.source)];
          const { status, stdout, stderr } = await run(host, words, 6 * PATIENCE_MILLISECONDS);
          assert.deepEqual([status, stderr], [0, ""]);
          const [outcome, peak] = stdout.split("\n");
          assert.match(outcome, /^false\t.*not enough memory$/);
          assert.ok(Number(peak) < MAX_PEAK_KILOBYTES, `the process reached ${peak} KB`);
        });
      }
    });
  }
}
