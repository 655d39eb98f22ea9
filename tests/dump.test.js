// Stored dumps keep loading, and bad ones get a clear error.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { HOSTS, root } from "../scripts/lib/paths.js";
import { run, save } from "./support/scratch.js";

const fixture = (name) => path.join(root, "tests/dumps", name);
const VERSION_AT = 41;
const CHECKSUM_AT = 42;
const CONTENTS_AT = 50;

/** Lua that seals a dump's changed contents with their own checksum. */
const RESEAL = `local function reseal(dump)
  local crc = 0xffffffff
  for at = ${CONTENTS_AT + 1}, #dump do
    crc = crc ~ dump:byte(at)
    for _ = 1, 8 do crc = crc >> 1 ~ (crc & 1) * 0xedb88320 end
  end
  return dump:sub(1, ${CHECKSUM_AT}) .. ("<I4"):pack(crc ~ 0xffffffff) .. dump:sub(${CHECKSUM_AT + 5})
end`;
const READ = `local dump = io.open(${JSON.stringify(fixture("version-1.bin"))}, "rb"):read("a")`;

for (const host of HOSTS) {
  describe(`dumps, ${host}`, () => {
    // These two files must never be written again.
    for (const [name, place] of [["version-1.bin", "version-1.lua:12:"], ["version-1-stripped.bin", "?:-1:"]]) {
      test(`${name} loads`, () => {
        const source = `local method = loadfile(${JSON.stringify(fixture(name))}, "b")
          debug.setupvalue(method, 1, 10) debug.setupvalue(method, 2, _G)
          print(method({ step = 5 }, "extra")) print(pcall(method))`;
        const { status, stdout } = run(host, ["-e", source]);
        const values = "15\tnil\tfalse\ttrue\t-7\t0.5\t3\textra";
        assert.ok(stdout.startsWith(`${values}\nfalse\t${place} attempt to index a nil value`), stdout);
        assert.equal(status, 0);
      });
    }

    test("a dump runs as a script, also after #!", () => {
      run(host, ["-e", `io.open("out.bin", "wb"):write("#!lua\\r\\n", string.dump(load("print(...)"))):close()`]);
      assert.equal(run(host, ["out.bin", "word"]).stdout, "word\n");
    });

    test("bytecode from luac and later versions are named", () => {
      const later = fs.readFileSync(fixture("version-1.bin"));
      later[VERSION_AT] = 200;
      for (const [file, reason] of [
        [fixture("luac.bin"), "not written by Trufa; bytecode from luac cannot be run, so load its source"],
        [save("later.bin", later), "written by a later version of Trufa"],
      ]) {
        const stderr = `trufa: ${file}: bad binary format (${reason})\n`;
        assert.deepEqual(run(host, [file]), { status: 1, stdout: "", stderr });
      }
    });

    test("every flipped bit is refused", () => {
      const source = `${READ} for bit = 0, 8 * #dump - 1 do
          local at = bit // 8 + 1
          local loaded, message = load(dump:sub(1, at - 1) .. string.char(dump:byte(at) ~ 1 << bit % 8) .. dump:sub(at + 1), "=d", "b")
          assert(not loaded and message:find(at == 1 and "text chunk" or "^d: bad binary format"), bit)
        end print(#dump > 100)`;
      assert.deepEqual(run(host, ["-e", source]), { status: 0, stdout: "true\n", stderr: "" });
    });

    test("damage under a right checksum gives an error or a sound function", () => {
      const source = `${READ} ${RESEAL} assert(reseal(dump) == dump)
        local outcomes = {}
        for at = ${CONTENTS_AT + 1}, #dump do
          for _, byte in ipairs { 0, 1, 2, 65, 255 } do
            local loaded = load(reseal(dump:sub(1, at - 1) .. string.char(byte) .. dump:sub(at + 1)))
            if loaded then pcall(loaded, { step = 1 }) assert(load(string.dump(loaded, true))) end
            outcomes[type(loaded)] = true
          end
        end print(outcomes["nil"], outcomes["function"])`;
      assert.deepEqual(run(host, ["-e", source]), { status: 0, stdout: "true\ttrue\n", stderr: "" });
    });
  });
}
