// `--timeout`, `--memory-limit` and `--sandbox`, on each host.

import assert from "node:assert/strict";
import { test } from "node:test";
import { describeOnEachHost } from "./support/engine.js";

describeOnEachHost("limits", ({ spawn }) => {
  for (const [name, source] of Object.entries({
    "a compiled loop under pcall": "while true do pcall(function() while true do end end) print('caught') end",
    "a slow pattern": "string.find(('a'):rep(200), ('a*'):rep(30) .. '[bc]')",
    "a finalizer at the end": "kept = setmetatable({}, {__gc = function() while true do end end})",
    "a hook": "debug.sethook(function() while true do end end, 'l')\nprint('not reached')",
  })) {
    test(`--timeout stops ${name}, and keeps the output`, () => {
      const { status, stdout, stderr } = spawn(["--timeout=0.3", "-e", `io.write('before') ${source}`]);
      assert.deepEqual([status, stdout, stderr], [124, "before", "trufa: timed out after 0.3 s\n"]);
    });
  }

  test("a script within its limits is not disturbed", () => {
    const source = "local sum = 0 for i = 1, 200 do sum = sum + #('x'):rep(1e6) end print(sum)";
    const { status, stdout } = spawn(["--timeout", "1e300", "--memory-limit", "4mb", "-e", source]);
    assert.deepEqual([status, stdout], [0, "200000000\n"]);
  });

  test("--memory-limit raises an error that a script can catch", () => {
    const source = `local function fill() local list while true do list = {list} end end
      print(pcall(fill)) print(pcall(string.rep, 'x', 9 << 20)) print(#('x'):rep(4 << 20)) fill()`;
    const { status, stdout, stderr } = spawn(["--memory-limit=8M", "-e", source]);
    assert.equal(stdout, "false\tnot enough memory\nfalse\tnot enough memory\n4194304\n");
    assert.deepEqual([status, stderr], [1, "trufa: not enough memory\n"]);
  });

  test("--sandbox leaves no files, processes, environment, debug library or binary chunks", () => {
    const source = `print(io.open, io.popen, io.tmpfile, dofile, loadfile, package.loadlib, package.searchpath)
      print(os.execute, os.getenv, os.remove, os.rename, os.tmpname, debug, package.loaded.debug, package.path)
      package.path = './?.lua'
      print((pcall(require, 'heating')), (pcall(io.lines, 'heating.lua')), (pcall(io.input, 'heating.lua')))
      print(select(2, load('\\27Lua', 'dump', 'bt')))
      io.write(type(os.time()), ' ', load('return 1')(), '\\n')`;
    const { status, stdout } = spawn(["--sandbox", "-e", source]);
    const lines = ["nil\t".repeat(6) + "nil", "nil\t".repeat(7), "false\tfalse\tfalse"];
    assert.equal(stdout, [...lines, "attempt to load a binary chunk (mode is 't')", "number 1", ""].join("\n"));
    assert.equal(status, 0);
  });

  test("--sandbox still runs the script's own file", () => {
    assert.equal(spawn(["--sandbox", "heating.lua"]).stdout, spawn(["heating.lua"]).stdout);
  });

  for (const [flag, message] of [
    ["--timeout=soon", "option '--timeout' needs a positive number of seconds, not 'soon'"],
    ["--timeout=-1", "option '--timeout' needs a positive number of seconds, not '-1'"],
    ["--memory-limit=64Q", "option '--memory-limit' needs a size such as 500K, 64M or 2G, not '64Q'"],
    ["--sandbox=no", "option '--sandbox' needs no value, not 'no'"],
  ]) {
    test(`${flag} is refused`, () => {
      const { status, stdout, stderr } = spawn([flag, "heating.lua"]);
      assert.deepEqual([status, stdout, stderr], [1, "", `trufa: ${message}\n`]);
    });
  }
});
