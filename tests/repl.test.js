// The native REPL, typed into in a real terminal.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor } from "../scripts/lib/paths.js";
import { probe, quote } from "../scripts/lib/process.js";
import { folder } from "./support/scratch.js";

const missing = probe(["tmux", "-V"]) ? false : "needs tmux";
/** A server of this test's own, with no user's settings. */
const tmux = (...words) =>
  probe(["tmux", "-u", "-f", "/dev/null", "-S", path.join(folder, "tmux"), ...words], plainEnvironment);
const PATIENCE_MILLISECONDS = 60_000;

/** Presses the keys, and waits until the screen ends with this. */
async function type(keys, ending) {
  tmux("send-keys", ...keys);
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    const screen = tmux("capture-pane", "-p") ?? "";
    if (screen.endsWith(ending)) return;
    assert.ok(Date.now() < deadline, `expected the screen to end with:\n${ending}\nbut it is:\n${screen}`);
    await setTimeout(20);
  }
}

test("editing, history, several lines and Ctrl-C", { skip: !process.env.CI && missing }, async (context) => {
  assert.ok(!missing, missing);
  // The shell outlives the command to show its exit code, and must not take Ctrl-C for itself.
  const script = `trap : INT; ${quote(commandFor("trufa", "native"))}; echo "code $?"; read line`;
  tmux("new-session", "-d", "-x", "80", "-y", "60", "sh", "-c", script);
  context.after(() => tmux("kill-server"));

  await type([], "(Lua 5.4)\n>");
  await type(["* 7", "Home", "6 ", "Enter"], "> 6 * 7\n42\n>");
  await type(["Up", "BSpace", "8", "Enter"], "> 6 * 8\n48\n>");
  await type(["function twice(text)", "Enter"], "\n>>");
  await type(["return text .. text end", "Enter"], "text end\n>");
  await type(["_ = io.write(twice('é'))", "Enter"], "\néé\n>");
  await type(["if true then", "Enter"], "then\n>>");
  await type(["C-c"], ">>\n>");
  await type(["print('spinning') while true do end", "Enter"], "\nspinning");
  await type(["C-c"], "in main chunk\n        [C]: in ?\n>");
  await type(["C-d"], "code 0");
});
