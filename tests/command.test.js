// What both commands promise to whoever runs them.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, describe, test } from "node:test";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, HOSTS } from "../scripts/lib/paths.js";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-command-"));
after(() => fs.rmSync(folder, { recursive: true }));
const spawnOptions = { cwd: folder, env: plainEnvironment, timeout: 60_000 };

for (const host of HOSTS) {
  const [program, ...prefix] = commandFor("trufa", host);

  /** Runs `source` as `script.lua`. */
  const runScript = (source, { flags = [], words = [], input } = {}) => {
    fs.writeFileSync(path.join(folder, "script.lua"), source);
    const all = [...prefix, ...flags, "script.lua", ...words];
    return spawnSync(program, all, { ...spawnOptions, input, encoding: "utf8" });
  };

  describe(`the ${host} command`, () => {
    test("prints a script's output and nothing else", () => {
      const { status, stdout, stderr } = runScript('print("one", 2) io.write("unfinished line")');
      assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "one\t2\nunfinished line", stderr: "" });
    });

    test("reports a syntax error with its place, and runs nothing", () => {
      const { status, stdout, stderr } = runScript('print("early")\nlocal = 1\n');
      assert.match(stderr, /script\.lua:2: <name> expected near '='/);
      assert.deepEqual({ status, stdout }, { status: 1, stdout: "" });
    });

    test("reports a runtime error with its place and a traceback", () => {
      const source = 'local function fail()\n  error("boom")\nend\nprint("early")\nfail()\n';
      const { status, stdout, stderr } = runScript(source);
      assert.match(stderr, /script\.lua:2: boom\nstack traceback:\n[^]*script\.lua:2:[^]*script\.lua:5:/);
      assert.deepEqual({ status, stdout }, { status: 1, stdout: "early\n" });
    });

    test("passes the words after the script to it, untouched", () => {
      const words = ["two words", "", "--no-jit", "$HOME;'*'", "café"];
      const source = 'print(arg[0], #arg) print(table.concat(arg, "|")) print(table.concat({ ... }, "|"))';
      const { status, stdout } = runScript(source, { flags: ["--no-jit"], words });
      assert.equal(stdout, `script.lua\t5\n${words.join("|")}\n${words.join("|")}\n`);
      assert.equal(status, 0);
    });

    test("refuses an unknown flag in one line", () => {
      const { status, stdout, stderr } = runScript('print("ran")', { flags: ["--no-such-flag"] });
      assert.match(stderr, /^.*no-such-flag.*\n$/);
      assert.equal(stdout, "");
      assert.ok(status > 0);
    });

    test("names a script that is missing", () => {
      const { status, stderr } = spawnSync(program, [...prefix, "absent.lua"], { ...spawnOptions, encoding: "utf8" });
      assert.match(stderr, /cannot open absent\.lua/);
      assert.equal(status, 1);
    });

    test("flushes and exits with the code given to os.exit", () => {
      const { status, stdout } = runScript('io.write("kept") os.exit(7)');
      assert.deepEqual({ status, stdout }, { status: 7, stdout: "kept" });
    });

    test("copies more than a pipe holds from input to output", () => {
      const input = "0123456789\n".repeat(50_000);
      assert.ok(runScript('io.write(io.read("a"))', { input }).stdout === input);
    });

    test("stops quietly when its output is closed", async () => {
      fs.writeFileSync(path.join(folder, "endless.lua"), 'while true do print("y") end');
      const child = spawn(program, [...prefix, "endless.lua"], { ...spawnOptions, killSignal: "SIGKILL" });
      let stderr = "";
      child.stderr.on("data", (chunk) => (stderr += chunk));
      child.stdout.once("data", () => child.stdout.destroy());
      const [code, signal] = await once(child, "close");
      assert.ok(signal === "SIGPIPE" || code === 141, `ended with ${signal ?? code}`);
      assert.equal(stderr, "");
    });
  });
}
