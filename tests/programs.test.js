// Real programs print what Lua 5.4 prints.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findLua, hasModule, libraryEnvironment, REAL_PROGRAMS, realProgramsFolder } from "../scripts/lib/lua.js";
import { commandFor, HOSTS } from "../scripts/lib/paths.js";
import { capture } from "../scripts/lib/process.js";

const lua = findLua();

async function output(command, name) {
  const options = { cwd: realProgramsFolder, env: libraryEnvironment, timeoutSeconds: 300 };
  const { problem, stdout, stderr } = await capture([...command, `${name}.lua`, "1"], options);
  assert.equal(problem, undefined, `${problem}\n${stderr}`);
  return stdout.toString();
}

for (const { name, modules, packages } of REAL_PROGRAMS) {
  const missing = lua && modules.every(hasModule) ? false : `needs Debian's lua5.4, ${packages}`;

  test(name, { skip: !process.env.CI && missing }, async (context) => {
    assert.ok(!missing, missing);
    const expected = await output([lua], name);
    assert.notEqual(expected, "");
    for (const host of HOSTS) {
      await context.test(host, async () => {
        const command = [...commandFor("trufa", host), "--compilation-exceptions-are-fatal"];
        assert.equal(await output(command, name), expected);
      });
    }
  });
}
