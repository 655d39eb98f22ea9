// The native command loads C modules, and Debian's own do what they do in Lua 5.4.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, test } from "node:test";
import { compileModule, missingHeaders } from "../scripts/lib/c.js";
import { findLua, libraryEnvironment, plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, root } from "../scripts/lib/paths.js";
import { capture, probe } from "../scripts/lib/process.js";
import { folder, run, save } from "./support/scratch.js";

/** Each has its driver in tests/c/modules, and a module that shows that it is installed. */
const MODULES = [
  { name: "common", module: "socket", debian: "lua-filesystem, lua-lpeg, lua-cjson and lua-socket" },
  { name: "cqueues", module: "cqueues", debian: "lua-cqueues" },
  { name: "luv", module: "luv", debian: "lua-luv" },
  { name: "lxp", module: "lxp", debian: "lua-expat" },
  { name: "openssl", module: "openssl", debian: "lua-luaossl" },
  { name: "rex_pcre2", module: "rex_pcre2", debian: "lua-rex-pcre2" },
  { name: "sqlite3", module: "luasql.sqlite3", debian: "lua-sql-sqlite3" },
  { name: "term", module: "term", debian: "lua-term" },
  { name: "yaml", module: "lyaml", debian: "lua-yaml" },
  { name: "zlib", module: "zlib", debian: "lua-zlib" },
];
const MODES = ["--no-jit", "--stress=compile", "--stress=deopt", "--stress=gc", "--stress=gc-compile"];

const lua = findLua();
const [trufa] = commandFor("trufa", "native");
const unless = (isThere, what) => ({ skip: !process.env.CI && !isThere && `needs ${what}` });

async function output(words, { cwd = folder, env = plainEnvironment, code = 0 } = {}) {
  const outcome = await capture(words, { cwd, env, timeoutSeconds: 300 });
  assert.equal(outcome.code, code, `${outcome.problem}\n${outcome.stderr}`);
  return outcome.stdout.toString();
}

for (const { name, module, debian } of MODULES) {
  test(name, unless(lua && probe([lua, "-l", module, "-e", ""]) !== undefined, `Debian's ${debian}`), async (context) => {
    const script = path.join(root, `tests/c/modules/use_${name}.lua`);
    const expected = await output([lua, script]);
    assert.notEqual(expected, "");
    const checked = MODES.map((mode) => [...commandFor("trufa", "checked"), "--compilation-exceptions-are-fatal", mode]);
    for (const command of [[trufa], ...checked]) {
      await context.test(command[2] ?? "default", async () => assert.equal(await output([...command, script]), expected));
    }
  });
}

const withSample = (source, ...flags) => run("native", [...flags, "-lsample", "-e", source]);

describe("a module", unless(!missingHeaders(), missingHeaders()), () => {
  before(() => compileModule(path.join(folder, "sample.so"), path.join(root, "tests/c/sample.c")));

  test("is found by the names that Lua tries", async () => {
    fs.copyFileSync(path.join(folder, "sample.so"), path.join(folder, "sample-v2.so"));
    fs.copyFileSync(path.join(folder, "sample.so"), path.join(folder, "other.so"));
    const script = save("load.lua", `package.path, package.cpath = "./?.lua", "./?.so"
      print(require("sample.part")) print(type(require("sample-v2").call))
      print(pcall(require, "sample.absent")) print(pcall(require, "other"))
      print(package.loadlib("./sample.so", "*"), package.loadlib("./sample.so", "luaopen_sample_part")("a", "b"))
      print(package.loadlib("./sample.so", "absent")) print(package.loadlib("./absent.so", "*"))`);
    assert.equal(await output([trufa, script]), await output([lua, script]));
  });

  test("prints in its turn", () => {
    assert.equal(withSample("io.write('a') sample.say('b') print('c') sample.say('d') os.execute('true')").stdout, "abc\nd");
  });

  test("cannot outlast a time-out or the memory limit", () => {
    assert.equal(withSample("sample.persist(function() while true do end end)", "--timeout=0.2").status, 124);
    assert.equal(withSample("sample.persist(os.clock)", "--timeout=0.2").status, 124);
    assert.equal(withSample("print(pcall(sample.hoard))", "--memory-limit=8M").stdout, "false\tnot enough memory\n");
  });

  test("lets os.exit pass, with the variables that it closes", () => {
    const source = `local _ <close> = setmetatable({}, { __close = function() print("closed") end })
      sample.persist(coroutine.wrap(function() sample.call(os.exit, 3, true) end))`;
    assert.deepEqual(withSample(source), { status: 3, stdout: "closed\n", stderr: "" });
  });

  test("leaves its caller compiled", () => {
    const source = `local function count(n) local total = 0 for i = 1, n do total = total + sample.call(math.abs, -i) end return total end
      print(count(1000000))`;
    const { stdout, stderr } = withSample(source, "--stats", "--background-compilation=false");
    assert.equal(stdout, "500000500000\n");
    assert.match(stderr, /\|Compiled [1-3] \|Entered \d \|Exits \d /);
  });

  test("does not hide the variables of compiled callers from a debugger", () => {
    const source = `local function peek() return select(2, debug.getlocal(3, 1)) end
      local function caller(value) return (sample.call(peek)) end
      local total = 0 for i = 1, 30000 do total = total + caller(i) end print(total)`;
    assert.equal(withSample(source, "--stress=compile").stdout, "450015000\n");
  });

  test("is refused in a sandbox and in WebAssembly, with the reason", () => {
    assert.match(run("native", ["--sandbox", "-lsample"]).stderr, /no Lua file or C module is searched for in a sandbox/);
    for (const host of ["node", "wasmtime"]) {
      assert.match(run(host, ["-lsample"]).stderr, /C modules are not supported in WebAssembly/);
    }
  });
});

const has = (tool) => unless(fs.existsSync(`/usr/bin/${tool}`), tool);

describe("a tool gives Lua's results:", () => {
  const env = { ...libraryEnvironment, LUA_PATH: `${libraryEnvironment.LUA_PATH};;` };

  async function compare(words, code) {
    const expected = await output([lua, ...words], { env, code });
    assert.equal(await output([trufa, ...words], { code }), expected);
    return expected;
  }

  test("luacheck", has("luacheck"), async () => {
    assert.match(await compare(["/usr/bin/luacheck", "--no-config", "--no-color", "/usr/share/lua/5.1/pl/"], 1), /Total: \d+ warnings/);
  });

  test("busted", has("busted"), async () => {
    save("spec/list_spec.lua", `local List = require("pl.List")
      describe("a list", function()
        it("maps", function() assert.same({ 2, 4 }, List({ 1, 2 }):map(function(n) return 2 * n end)) end)
        it("is spied on", function() local called = spy.new(type) List({ 1 }):foreach(called) assert.spy(called).called(1) end)
        it("fails", function() assert.equal(3, #List({ 1 })) end)
        pending("waits")
      end)`);
    assert.match(await compare(["/usr/bin/busted", "--output=TAP"], 1), /^not ok 3 - a list fails$/m);
  });

  test("ldoc", has("ldoc"), async () => {
    assert.match(await compare(["/usr/bin/ldoc", "--dump", "/usr/share/lua/5.1/pl/stringx.lua"], 0), /startswith/);
  });

  test("luarocks, once it is set up", has("luarocks"), async () => {
    fs.copyFileSync(path.join(root, "tests/c/sample.c"), path.join(folder, save("rock/sample.c", "")));
    save("rock/pure.lua", "return 'pure'");
    save("rock/tool", "#!/usr/bin/env lua\nprint(require('pure'), require('sample').call(math.abs, -1), arg[-3])");
    save("rock/mixed-1-1.rockspec", `package, version, source = "mixed", "1-1", { url = "." }
      build = { type = "builtin", modules = { pure = "pure.lua", sample = "sample.c" }, install = { bin = { "tool" } } }`);
    const home = path.join(folder, "home");
    fs.mkdirSync(home);
    // LuaRocks gives the superuser no tree of their own.
    const options = { cwd: home, env: { ...plainEnvironment, HOME: home, USER: "user" } };
    assert.match(await output([trufa, "--set-up-luarocks"], options), /^LuaRocks now runs/);
    await output(["luarocks", "--lua-version=5.4", "make", "--local"], { ...options, cwd: path.join(folder, "rock") });
    assert.equal(await output([path.join(home, ".luarocks/bin/tool")], options), `pure\t1\t${fs.realpathSync(trufa)}\n`);
    assert.equal(await output([trufa, "-lpure", "-lsample", "-eprint(pure, sample.call(type, 1))"], options), "pure\tnumber\n");
  });
});
