// Choosing Lua 5.5 on the commands, and what passes between the two dialects.

import assert from "node:assert/strict";
import path from "node:path";
import { describe, test } from "node:test";
import { HOSTS, root } from "../scripts/lib/paths.js";
import { run, save } from "./support/scratch.js";

const ADVICE = "trufa: this is the syntax of Lua 5.5: run it with --lua=5.5\n";
const NEW_FORMS = [
  ["global x", "syntax error near 'x'"],
  ["global <const> *", "syntax error near '<'"],
  ["global function f() end", "syntax error near 'function'"],
  ["local <const> a = 1", "<name> expected near '<'"],
  ["local function f(...rest) end", "')' expected near 'rest'"],
];
const storedDump = (name) => `loadfile(${JSON.stringify(path.join(root, "tests/dumps", name))}, "b")`;

for (const host of HOSTS) {
  const printed = (words, options) => run(host, words, options).stdout;

  describe(`dialects on ${host}`, () => {
    test("5.4 is the default, and the flag takes only a known version", () => {
      const version = (...flags) => printed([...flags, "-e", "io.write(_VERSION)"]);
      assert.deepEqual([version(), version("--lua=5.4"), version("--lua", "5.5")], ["Lua 5.4", "Lua 5.4", "Lua 5.5"]);
      assert.match(printed(["--lua=5.5", "-v"]), /\(Lua 5\.5\)\n$/);
      assert.deepEqual(run(host, ["--lua=5.1"]), { status: 1, stdout: "", stderr: "trufa: there is no Lua '5.1': choose 5.4 or 5.5\n" });
    });

    test("under 5.4 a new form keeps Lua's message, and the command names the flag", () => {
      for (const [source, message] of NEW_FORMS) {
        assert.equal(run(host, ["-e", source]).stderr, `trufa: (command line):1: ${message}\n${ADVICE}`);
      }
      save("newer.lua", "global x");
      assert.ok(run(host, ["-e", "require 'newer'"]).stderr.endsWith(ADVICE));
      for (const source of ["local x = = 1", "global.x y", "load('global x') error('other')"]) {
        assert.doesNotMatch(run(host, ["-e", source]).stderr, /--lua/);
      }
    });

    test("5.5 has variables and folders of its own", () => {
      const variables = { LUA_INIT_5_4: "X = 4", LUA_INIT_5_5: "X = 5", LUA_PATH_5_4: "four", LUA_PATH_5_5: "five;;" };
      const shown = printed(["--lua=5.5", "-e", "print(X, package.path, package.cpath)"], { variables });
      assert.match(shown, /^5\tfive;\/usr\/local\/share\/lua\/5\.5\/\?\.lua;.*\t\/usr\/local\/lib\/lua\/5\.5\/\?\.so;/);
    });

    test("under 5.5, a C module is refused by name", () => {
      save("native.so", "");
      assert.match(run(host, ["--lua=5.5", "-e", "require 'native'"]).stderr, /C modules are not supported under Lua 5\.5/);
    });

    test("a dump keeps its dialect in either engine", () => {
      const older = "local out = io.open('older.bin', 'wb') out:write(string.dump(load 'for i = 1, 1 do i = 7 return i end')) out:close()";
      assert.equal(run(host, ["-e", older]).status, 0);
      const source = `print(dofile 'older.bin', ${storedDump("version-1-lua55.bin")}('a', 'b'), type(${storedDump("version-1.bin")}))`;
      for (const flag of ["--lua=5.4", "--lua=5.5"]) assert.equal(printed([flag, "-e", source]), "7\t12\tfunction\n");
    });

    test("named arguments that are only read allocate nothing", () => {
      const source = `local function sum(...all) local total = 0 for i = 1, all.n do total = total + all[i] end return total end
        local function round() for i = 1, 1000 do sum(i, 2, 3) end return collectgarbage "count" end
        collectgarbage "stop" round() print(round() - round())`;
      assert.equal(printed(["--lua=5.5", "--no-jit", "-e", source]), "0.0\n");
    });

    test("the prompt of 5.5 warns of a local", () => {
      const { stderr } = run(host, ["--lua=5.5", "-i"], { input: "local x = 1\nlocals = 2\n" });
      assert.equal(stderr, "warning: locals do not survive across lines in interactive mode\n");
    });
  });
}
