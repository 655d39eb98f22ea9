// The REPL, typed into in a real terminal.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, HOSTS } from "../scripts/lib/paths.js";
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
    const screen = (tmux("capture-pane", "-p") ?? "").replaceAll(/ +$/gm, "").replaceAll("\n\n", "\n");
    if (screen.endsWith(ending)) return;
    assert.ok(Date.now() < deadline, `expected the screen to end with:\n${ending}\nbut it is:\n${screen}`);
    await setTimeout(20);
  }
}

function startSession(context, host) {
  assert.ok(!missing, missing);
  // The shell outlives the command to show its exit code, and must not take Ctrl-C for itself.
  const command = quote(["env", `TRUFA_HISTORY=${history}`, ...commandFor("trufa", host)]);
  tmux("new-session", "-d", "-x", "80", "-y", "60", "sh", "-c", `trap : INT; ${command}; echo "code $?"; read line`);
  context.after(() => tmux("kill-session"));
  return type([], "(Lua 5.4)\n>");
}

const history = path.join(folder, "history");
const options = { skip: !process.env.CI && missing };
// A server ends with its last session, and would miss the next.
before(() => tmux("start-server", ";", "set", "-s", "exit-empty", "off"));
after(() => tmux("kill-server"));

for (const host of HOSTS) {
  test(`${host}: editing, history, several lines and Ctrl-C`, options, async (context) => {
    await startSession(context, host);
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

  test(`${host}: completes globals, fields and inherited methods`, options, async (context) => {
    await startSession(context, host);
    await type(["shape = setmetatable({ name = 'box' }, { __index = { area = os.clock } }) print(1)", "Enter"], "\n1\n>");
    await type(["sha", "Tab"], "\n> shape");
    await type([":ar", "Tab"], "\n> shape:area");
    await type(["C-u", "'a '..shape.na", "Tab", ":upp", "Tab", "()", "Enter"], "> 'a '..shape.name:upper()\na BOX\n>");
    await type(["math.mi", "Tab"], "\n> math.min");
    await type(["Tab", "Tab"], "mininteger\n> math.min");
  });
}

test("whole statements are saved, and each host recalls those of the others", options, async (context) => {
  fs.rmSync(history, { force: true });
  for (const [index, host] of [...HOSTS, "native"].entries()) {
    await context.test(host, async (inner) => {
      await startSession(inner, host);
      if (index > 0) await type(["Up", "Enter"], `\n${index - 1}\\n\n>`);
      await type(["do -- a comment", "Enter"], "\n>>");
      await type([`print([[${index}\\n]]) end`, "Enter"], `\n${index}\\n\n>`);
    });
  }
  assert.equal(fs.statSync(history).mode & 0o077, 0);
});
