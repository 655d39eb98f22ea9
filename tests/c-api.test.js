// Hosts written in C, on `libtrufa_c` in place of Lua's own library.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, describe, test } from "node:test";
import { compileC, luaLibrary, missingHeaders } from "../scripts/lib/c.js";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { root, sharedLibrary, staticLibrary, SYSTEM_LIBRARIES } from "../scripts/lib/paths.js";
import { probe } from "../scripts/lib/process.js";
import { folder, save } from "./support/scratch.js";

const skip = !process.env.CI && missingHeaders() && `needs ${missingHeaders()}`;
const needs = (program) => ({ skip: !process.env.CI && !probe(["sh", "-c", `command -v ${program}`]) && `needs ${program}` });
const MODES = ["--no-jit", "--stress=compile", "--stress=deopt", "--stress=gc", "--stress=gc-compile"];

const preloading = (options, build = "native") => ({ LD_PRELOAD: sharedLibrary(build), ...(options && { TRUFA_OPTIONS: options }) });

function execute([program, ...words], variables = {}) {
  const options = { cwd: folder, env: { ...plainEnvironment, ...variables }, encoding: "utf8", timeout: 600_000 };
  const { status, signal, stdout, stderr } = spawnSync(program, words, options);
  return { status: status ?? signal, stdout, stderr };
}

function output(words, variables) {
  const { status, stdout, stderr } = execute(words, variables);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return stdout;
}

function symbols(file, kind) {
  return new Set(probe(["nm", "--dynamic", kind, file]).match(/\blua(L|open)?_\w+/g));
}

describe("a program that calls all of the API", { skip }, () => {
  const sourceFolder = path.join(root, "tests/c/api");
  const sources = fs.readdirSync(sourceFolder).flatMap((file) => (file.endsWith(".c") ? [path.join(sourceFolder, file)] : []));
  const program = path.join(folder, "api");
  let expected;
  before(() => {
    compileC(program, [...sources, ...luaLibrary()]);
    expected = output([program]);
    assert.match(expected, /finalized at the end\n$/);
  });

  test("leaves out no function, and finds each", () => {
    const theirs = symbols(/liblua\S+ => (\S+)/.exec(probe(["ldd", program]))[1], "--defined-only");
    const used = new Set([...symbols(program, "--undefined-only"), ...symbols(program, "--defined-only")]);
    const ours = symbols(sharedLibrary("native"), "--defined-only");
    assert.ok(theirs.size > 150);
    assert.deepEqual([...theirs].filter((name) => !used.has(name) || !ours.has(name)), []);
  });

  test("prints the same with the library preloaded", () => assert.equal(output([program], preloading()), expected));

  for (const mode of [...MODES, "--stress=compile --code-generator=cranelift"]) {
    test(`prints the same on the checked build with ${mode}`, () => {
      assert.equal(output([program], preloading(`--compilation-exceptions-are-fatal ${mode}`, "checked")), expected);
    });
  }

  for (const [how, library] of Object.entries({
    shared: [sharedLibrary("native"), `-Wl,-rpath,${path.dirname(sharedLibrary("native"))}`],
    static: [staticLibrary, ...SYSTEM_LIBRARIES],
  })) {
    test(`prints the same when it is linked with the ${how} library`, () => {
      compileC(`${program}-${how}`, [...sources, ...library]);
      assert.doesNotMatch(probe(["ldd", `${program}-${how}`]), /liblua/);
      assert.equal(output([`${program}-${how}`]), expected);
    });
  }

  test("is clean under valgrind", needs("valgrind"), () => {
    assert.equal(output(["valgrind", "--quiet", "--leak-check=full", "--error-exitcode=9", program], preloading()), expected);
  });
});

describe("a host", { skip }, () => {
  const host = path.join(folder, "host");
  before(() => compileC(host, [path.join(root, "tests/c/host.c"), ...luaLibrary()]));
  const HEAT = "local function heat() local total = 0 for i = 1, 3000000 do total = total + i % 3 end return total end";

  test("has no other thread until something is hot, and that one takes no signal", () => {
    const source = `${HEAT} print(count_threads()) heat() print(count_threads(), wait_for_signal())`;
    assert.equal(output([host, "close", source], preloading()), "1\n2\ttrue\n");
  });

  test("goes on compiling on both sides of a fork, whatever the compiler was doing", () => {
    const source = `for round = 1, 40 do
        local sum = load("local total = 0 for i = 1, ... do total = total + i % 3 end return total")
        sum(10000 + 200 * round)
        local status = fork_and_wait()
        if not status then
          for _ = 1, 10 do sum(300000) end
          load("for _ = 1, 100000 do end")()
          os.exit(count_threads() == 2, true)
        end
        assert(status == 0 and sum(30) == 30, round)
      end print("done")`;
    assert.equal(output([host, "close", source], preloading()), "done\n");
  });

  test("stops a compiled loop with a hook that a signal handler sets", () => {
    const source = "print(pcall(function() set_alarm(100000) while true do end end))";
    assert.match(output([host, "close", source], preloading()), /^false\t.*alarm\n$/);
  });

  test("reads the clocks under valgrind", needs("valgrind"), () => {
    const words = ["valgrind", "--quiet", host, "close", "print(os.clock() >= 0, os.time() > 0)"];
    assert.equal(output(words, preloading()), "true\ttrue\n");
  });

  test("runs engines on several threads", () => {
    assert.equal(output([host, "threads", `${HEAT} io.write(heat() .. "\\n")`], preloading()), "3000000\n".repeat(4));
  });

  test("loses no output if it never closes its engine, or a script exits", () => {
    const source = "io.write('out') kept = io.open('kept.txt', 'w'):write('file')";
    for (const [ending, status] of [["", 0], ["pcall(os.exit, 3)", 3]]) {
      fs.rmSync(path.join(folder, "kept.txt"), { force: true });
      assert.deepEqual(execute([host, "leave", `${source} ${ending}`], preloading()), { status, stdout: "out", stderr: "" });
      assert.equal(fs.readFileSync(path.join(folder, "kept.txt"), "utf8"), "file");
    }
  });

  test("takes the engine's options from its environment, and reports once however it ends", () => {
    for (const how of ["close", "leave"]) {
      const { stderr } = execute([host, how, `${HEAT} heat()`], preloading(" --explain\t--stats --background-compilation=false "));
      assert.equal(stderr.match(/stats \|Compiled [1-9]/g).length, 1, stderr);
    }
    const { stdout, stderr } = execute([host, "close", "print(1)"], preloading("--no-such-flag"));
    assert.equal(stdout, "1\n");
    assert.match(stderr, /^trufa: TRUFA_OPTIONS: .*no-such-flag/);
  });

  test("loads C modules", () => {
    assert.equal(output([host, "close", "print(require('lpeg').P('ab'):match('abc'))"], preloading()), "3\n");
  });
});

/** gnuplot writes the time into a comment. */
const timeless = ({ status, stdout }) => ({ status, stdout: stdout.replace(/^%% .*\d\d:\d\d:\d\d.*$/m, "") });

function compare(words) {
  const [theirs, ours] = [{}, preloading("--stats")].map((variables) => execute(words, variables));
  assert.deepEqual(timeless(ours), timeless(theirs));
  assert.match(ours.stderr, /\[trufa\] stats/);
  return ours.stdout;
}

describe("a real host prints the same:", () => {
  test("gnuplot", needs("gnuplot"), () => {
    assert.match(compare(["gnuplot", "-e", "set terminal tikz; plot sin(x)"]), /\\begin\{tikzpicture\}/);
  });

  test("clingo", needs("clingo"), () => {
    const program = `#script (lua)
      clingo = require("clingo")
      local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
      function fibonacci(n) return clingo.Number(fib(n.number)) end
      function main(control)
        control:ground({ { "base", {} } })
        control:solve { on_model = function(model) print(#model:symbols { shown = true }) end }
        print(pcall(control.ground, control, 5))
      end
      #end.
      { p(1..2) }. q(X, @fibonacci(X)) :- X = 20..25.`;
    assert.match(compare(["clingo", save("program.lp", program), "0", "-V0"]), /q\(25,75025\)/);
  });
});
