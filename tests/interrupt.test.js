// Ctrl-C raises "interrupted!", as in `lua`.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { HOSTS } from "../scripts/lib/paths.js";
import { start } from "./support/scratch.js";

/** It says "ready" in a call that has long been compiled, and then makes no more calls. */
const SPIN = `local function spin(limit, say) say() local n = 0 while n ~= limit do n = n + 1 end end
  local ready = false
  local function say() if ready then io.stderr:write("ready\\n") end end
  for _ = 1, 100 do spin(1000, say) end
  ready = true`;

const endlessLine = (word) => `io.stderr:write("${word}\\n") while true do end\n`;

for (const host of HOSTS) {
  /** Starts the command, and interrupts it once it says that it is ready. */
  async function interrupt(words, input = "") {
    const running = start(host, words);
    running.child.stdin.write(input);
    await running.waitFor("stderr", "ready\n");
    running.child.kill("SIGINT");
    return running;
  }

  describe(`Ctrl-C, ${host}`, { skip: process.platform === "win32" }, () => {
    test("stops a compiled loop with a traceback, and flushes", async () => {
      const source = `${SPIN}
        spin(-1, function() say() io.write("pending") end)`;
      const { ended } = await interrupt(["--stress=compile", "--stats", "-e", source]);
      const { status, stdout, stderr } = await ended;
      assert.match(stderr, /^trufa: .*interrupted!\nstack traceback:\n[^]*in local 'spin'\n/m);
      assert.match(stderr, /\|Entered +[1-9]/);
      assert.deepEqual({ status, stdout }, { status: 1, stdout: "pending" });
    });

    for (const [name, work] of Object.entries({
      "an interpreted loop": "while true do end",
      "a coroutine": "coroutine.wrap(function() while true do end end)()",
      "a pattern match": `("a"):rep(100):find(("a*"):rep(30) .. "[bc]")`,
    })) {
      test(`can be caught in ${name}`, async () => {
        const source = `print(pcall(function() io.stderr:write("ready\\n"); ${work} end))`;
        const { status, stdout } = await (await interrupt(["--no-jit", "-e", source])).ended;
        assert.match(stdout, /^false\t.*interrupted!\n$/);
        assert.equal(status, 0);
      });
    }

    for (const wait of ["io.read()", "for _ in io.lines() do end"]) {
      test(`ends the wait of ${wait}`, { skip: process.platform !== "linux" }, async () => {
        const source = `print(pcall(function() io.stderr:write("ready\\n"); ${wait} end))`;
        const { child, ended, waitFor } = start(host, ["-e", source]);
        await waitFor("stderr", "ready\n");
        // As in C, a signal just before the wait begins does not end it under Node.
        while (!/\) S /.test(fs.readFileSync(`/proc/${child.pid}/stat`, "utf8"))) await setTimeout(5);
        child.kill("SIGINT");
        assert.match((await ended).stdout, /^false\t.*interrupted!\n$/);
      });
    }

    test("ends the process the second time", async () => {
      const source = `${SPIN} pcall(spin, -1, say) io.stderr:write("caught\\n") while true do end`;
      const { child, ended, waitFor } = await interrupt(["-e", source]);
      await waitFor("stderr", "caught\n");
      child.kill("SIGINT");
      assert.equal((await ended).signal, "SIGINT");
    });

    test("returns to the prompt, each time", async () => {
      const { child, ended, waitFor } = await interrupt(["-i"], endlessLine("ready"));
      child.stdin.write(endlessLine("again"));
      await waitFor("stderr", "again\n");
      child.kill("SIGINT");
      child.stdin.end("6 * 7\n");
      const { status, stdout, stderr } = await ended;
      assert.equal(stderr.match(/interrupted!/g).length, 2);
      assert.ok(stdout.endsWith("> 42\n> \n"), stdout);
      assert.equal(status, 0);
    });
  });
}
