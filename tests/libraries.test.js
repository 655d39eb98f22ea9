// Libraries from Debian, found on the default path, do what they do in Lua 5.4.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { findLua, plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, HOSTS, root } from "../scripts/lib/paths.js";
import { capture } from "../scripts/lib/process.js";

/** Each has its driver in tests/libraries, and a file that shows that it is installed. */
const LIBRARIES = [
  { name: "argparse", file: "argparse.lua", debian: "lua-argparse" },
  { name: "dkjson", file: "dkjson.lua", debian: "lua-dkjson" },
  { name: "inspect", file: "inspect.lua", debian: "lua-inspect" },
  { name: "luacheck", file: "luacheck", debian: "lua-check", isLarge: true },
  { name: "luaunit", file: "luaunit.lua", debian: "lua-unit" },
  { name: "markdown", file: "markdown.lua", debian: "lua-markdown" },
  { name: "messagepack", file: "MessagePack.lua", debian: "lua-messagepack" },
  { name: "penlight", file: "pl", debian: "lua-penlight" },
];
const RUNS = HOSTS.map((host) => ({ host, flags: [] }));
/** Too slow for a large library, since nearly every function is compiled. */
const STRESSED = { host: "native", flags: ["--stress=compile"] };

const lua = findLua();
const olderFolders = ["5.3", "5.2", "5.1"].map((version) => `/usr/share/lua/${version}`);
/** Lua's own default path lacks these. */
const olderPath = `;;${olderFolders.map((folder) => `${folder}/?.lua;${folder}/?/init.lua`).join(";")}`;

async function output(command, name, variables) {
  const env = { ...plainEnvironment, TZ: "UTC", ...variables };
  const options = { cwd: path.join(root, "tests/libraries"), env, timeoutSeconds: 300 };
  const { problem, stdout, stderr } = await capture([...command, `use_${name}.lua`], options);
  assert.equal(problem, undefined, `${problem}\n${stderr}`);
  return stdout.toString("latin1");
}

for (const { name, file, debian, isLarge } of LIBRARIES) {
  const isInstalled = olderFolders.some((folder) => fs.existsSync(path.join(folder, file)));
  const missing = lua && isInstalled ? false : `needs Debian's lua5.4 and ${debian}`;

  test(name, { skip: !process.env.CI && missing }, async (context) => {
    assert.ok(!missing, missing);
    const expected = await output([lua], name, { LUA_PATH: olderPath });
    assert.notEqual(expected, "");
    for (const { host, flags } of isLarge ? RUNS : [...RUNS, STRESSED]) {
      await context.test([host, ...flags].join(" "), async () => {
        const command = [...commandFor("trufa", host), "--compilation-exceptions-are-fatal", ...flags];
        assert.equal(await output(command, name), expected);
      });
    }
  });
}
