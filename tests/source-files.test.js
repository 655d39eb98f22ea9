// Source files as people save them give the same result as clean ones.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { HOSTS } from "../scripts/lib/paths.js";
import { run, save } from "./support/scratch.js";

const CLEAN = `-- a comment
local text = [[
one
two]] .. "\\
" .. 'a\\z
   b'
print(("%q"):format(text), debug.getinfo(1).currentline) -- the last line
`;
const EXPECTED = { status: 0, stdout: '"one\\\ntwo\\\nab"\t7\n', stderr: "" };
const SHEBANG = CLEAN.replace("-- a comment", "#!/usr/bin/env lua");

const VARIANTS = {
  "a clean file": CLEAN,
  "a byte-order mark": `\ufeff${CLEAN}`,
  "#!": SHEBANG,
  CRLF: CLEAN.replaceAll("\n", "\r\n"),
  CR: CLEAN.replaceAll("\n", "\r"),
  "#! and CR": SHEBANG.replaceAll("\n", "\r"),
  "a mark, #! and CRLF": `\ufeff${SHEBANG.replaceAll("\n", "\r\n")}`,
  "no last line break": CLEAN.trimEnd(),
  "Latin-1 in a comment": Buffer.from(CLEAN.replace("a comment", "café"), "latin1"),
};

for (const host of HOSTS) {
  describe(`source files, ${host}`, () => {
    for (const [name, source] of Object.entries(VARIANTS)) {
      test(`${name}, as a script, a module, a file and the input`, () => {
        const file = save("saved.lua", source);
        assert.deepEqual(run(host, [file]), EXPECTED);
        const words = ["-lsaved", "-e", "dofile('saved.lua')", "-"];
        assert.deepEqual(run(host, words, { input: source }), { ...EXPECTED, stdout: EXPECTED.stdout.repeat(3) });
      });
    }

    test("Latin-1 bytes in a string stay as they are", () => {
      const file = save("latin.lua", Buffer.from('print(("é ÿ"):byte(1, -1))', "latin1"));
      assert.equal(run(host, [file]).stdout, "233\t32\t255\n");
    });

    test("spaces and accents in the path", () => {
      const file = save("mis guiones/añejo café.lua", `${CLEAN}error("here")`);
      const { stdout, stderr } = run(host, [file]);
      assert.equal(stdout, EXPECTED.stdout);
      assert.ok(stderr.startsWith(`trufa: ${file}:8: here\n`), stderr);
    });

    test("UTF-16 is named, in either byte order, with or without a mark", () => {
      for (const text of [CLEAN, `\ufeff${CLEAN}`]) {
        for (const bytes of [Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()]) {
          const stderr = "trufa: cannot load wide.lua: it is encoded as UTF-16; save it as UTF-8\n";
          assert.deepEqual(run(host, [save("wide.lua", bytes)]), { status: 1, stdout: "", stderr });
        }
      }
    });
  });
}
