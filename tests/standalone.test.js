// The commands stand in for `lua`: its flags, variables and ways to end.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { HOSTS } from "../scripts/lib/paths.js";
import { folder, run, save } from "./support/scratch.js";

const VERSION = /^Trufa \S+ \(Lua 5\.4\)\n/;

for (const host of HOSTS) {
  /** `arg` holds these too, like any other flag. */
  const hostFlags = host === "wasmtime" ? ["--host=wasmtime"] : [];

  /** What a run that must succeed quietly prints. */
  const output = (words, options) => {
    const { status, stdout, stderr } = run(host, words, options);
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
    return stdout;
  };

  describe(`the ${host} command, as lua`, () => {
    test("runs -e and -l in order, before the script", () => {
      save("first.lua", 'print("first", x) return "module"');
      save("second-v2.lua", "return 2");
      const script = save("show.lua", "print(x, first, alias, second)");
      const words = ["-e", "x=1", "-l", "first", "-ex=2", "-lalias=first", "-lsecond-v2", script];
      assert.equal(output(words), "first\t1\n2\tmodule\tmodule\t2\n");
    });

    test("stops at the first option that fails", () => {
      for (const [words, message] of [
        [["-labsent"], /^trufa: module 'absent' not found:\n/],
        [["-e", "x="], /^trufa: \(command line\):1: unexpected symbol near <eof>\n$/],
        [["-e"], /^trufa: '-e' needs argument\n/],
        [["-x"], /^trufa: unrecognized option '-x'/],
      ]) {
        const { status, stdout, stderr } = run(host, [...words, "-eprint(1)"]);
        assert.match(stderr, message);
        assert.deepEqual({ status, stdout }, { status: 1, stdout: "" });
      }
    });

    test("shows the version for -v, and leaves its input alone", () => {
      assert.equal(output(["-v"], { input: "print(1)" }).replace(VERSION, "version"), "version");
    });

    test("warns only after -W or @on", () => {
      const words = ["-e", 'warn("unseen")', "-W", "-e", 'warn("a", "b") warn("@off") warn("c") warn("@on") warn("d")'];
      assert.deepEqual(run(host, words), { status: 0, stdout: "", stderr: "Lua warning: ab\nLua warning: d\n" });
    });

    test("puts the words before the script at negative indices of arg", () => {
      const script = save("-odd.lua", "print(arg[-3], arg[-2], arg[-1], arg[0], arg[1], ...)");
      assert.equal(output(["-e", "arg[1]='set'", "--", script, "-v"]), "-e\targ[1]='set'\t--\t-odd.lua\tset\tset\n");
      const words = ["-e", "print(#arg, arg[1], arg[-1])"];
      const all = [...hostFlags, ...words];
      assert.equal(output(words), `${all.length}\t${all[0]}\tnil\n`);
    });

    test("runs its input as the script, with - or without words", () => {
      const input = "#!/usr/bin/env lua\nprint(debug.getinfo(1).short_src, debug.getinfo(1).currentline, ...)";
      assert.equal(output([], { input }), "stdin\t2\n");
      assert.equal(output(["-", "-e", "b"], { input }), "stdin\t2\t-e\tb\n");
      assert.equal(output(["--", save("-", "print('a file')")], { input }), "a file\n");
    });

    test("reads expressions and unfinished statements after -i, and outlives their errors", () => {
      const input = "x + 1, nil\nfunction f(n)\nreturn n * 2\nend\n=f(\nx)\nerror('oops')\n)\n_PROMPT='$ '\nx\n";
      const { status, stdout, stderr } = run(host, ["-i", save("set.lua", "x = 20")], { input });
      assert.equal(stdout.replace(VERSION, ""), "> 21\tnil\n> >> >> > >> 40\n> > > $ 20\n$ \n");
      assert.match(stderr, /^stdin:1: oops\nstack traceback:\n[^]*\nstdin:1: unexpected symbol near '\)'\n$/);
      assert.equal(status, 0);
    });

    test("runs LUA_INIT first, prefers its _5_4 form, and ignores both under -E", () => {
      const words = ["-e", "print(x)"];
      const variables = { LUA_INIT: "x = #arg", LUA_INIT_5_4: `@${save("init.lua", "x = 'file'")}` };
      assert.equal(output(words, { variables: { LUA_INIT: variables.LUA_INIT } }), `${hostFlags.length + 2}\n`);
      assert.equal(output(words, { variables }), "file\n");
      assert.equal(output(["-E", ...words], { variables }), "nil\n");
      const { status, stderr } = run(host, words, { variables: { LUA_INIT: "error('early')" } });
      assert.match(stderr, /^trufa: LUA_INIT:1: early\n/);
      assert.equal(status, 1);
    });

    for (const [variable, field] of Object.entries({ LUA_PATH: "path", LUA_CPATH: "cpath" })) {
      test(`takes ${variable}, prefers its _5_4 form, expands ;; and ignores both under -E`, () => {
        const words = ["-e", `io.write(package.${field})`];
        const both = { [variable]: "a/?", [`${variable}_5_4`]: "b/?;;c/?" };
        assert.equal(output(words, { variables: { [variable]: "a/?" } }), "a/?");
        assert.equal(output(words, { variables: both }), `b/?;${output(words)};c/?`);
        assert.equal(output(["-E", ...words], { variables: both }), output(["-E", ...words]));
        assert.match(output(["-E", ...words], { variables: both }), /^\/usr\/local\//);
      });
    }

    test("finds what luarocks --local installs", () => {
      save("home/.luarocks/share/lua/5.4/rock/init.lua", "return 'found'");
      assert.equal(output(["-lrock", "-eprint(rock)"], { variables: { HOME: path.join(folder, "home") } }), "found\n");
    });

    test("says why a C module cannot be loaded", () => {
      save("binding.so", "\x7fELF");
      for (const name of ["binding", "binding.part"]) {
        const { status, stderr } = run(host, ["-l", name]);
        assert.match(stderr, /from file '\.\/binding\.so':\n\t/);
        assert.match(stderr, host === "native" ? /binding\.so: file too short/ : /\tC modules are not supported in WebAssembly/);
        assert.equal(status, 1);
      }
    });

    test("flushes every file however it ends, and closes only where lua does", () => {
      const prelude = `io.write("out ") kept = io.open("kept.txt", "w"):write("file")
        local _ <close> = setmetatable({}, { __close = function() io.write("closed ") end })
        last = setmetatable({}, { __gc = function() io.write("finalized") end })`;
      for (const [ending, status, stdout, message] of [
        ["return 5", 0, "out closed finalized", /^$/],
        ["os.exit()", 0, "out ", /^$/],
        ["os.exit(false)", 1, "out ", /^$/],
        ["os.exit(3, true)", 3, "out closed finalized", /^$/],
        ["error({})", 1, "out closed finalized", /^trufa: \(error object is a table value\)\n/],
        ["error(setmetatable({}, { __tostring = _VERSION.upper }))", 1, "out closed finalized", /bad argument #1/],
        ["error(setmetatable({}, { __tostring = function() return 'own' end }))", 1, "out closed finalized", /^trufa: own\n$/],
      ]) {
        const result = run(host, ["-e", `${prelude} ${ending}`]);
        assert.deepEqual([result.status, result.stdout], [status, stdout], ending);
        assert.match(result.stderr, message);
        assert.equal(fs.readFileSync(path.join(folder, "kept.txt"), "utf8"), "file");
      }
    });

    test("takes commands for debug.debug from its input", () => {
      const result = run(host, ["-e", "debug.debug() print(x)"], { input: "x = 1\nerror('no', 0)\ncont\nx = 2\n" });
      assert.deepEqual(result, { status: 0, stdout: "1\n", stderr: "lua_debug> lua_debug> no\nlua_debug> " });
    });
  });
}
