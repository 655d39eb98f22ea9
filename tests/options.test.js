// Mistakes in options, and the manual's table of them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { optionsPage, optionsType, optionsTypeFile, withOptionsTable } from "../scripts/lib/options.js";
import { describeOnEachHost } from "./support/engine.js";

describeOnEachHost("options", ({ spawn }) => {
  for (const [flag, message] of [
    ["--inlining-polcy=off", /unknown option 'inlining-polcy'; nearest: inlining-policy .*--help/],
    ["--inlining-policy=best", /'inlining-policy' needs one of tree, greedy, graph, off, not 'best'/],
    ["--splitting-policy", /'splitting-policy' needs one of size, polymorphism$/m],
    ["--splitting=maybe", /'splitting' needs true or false, not 'maybe'/],
    ["--osr-threshold=-1", /'osr-threshold' needs an integer from \d+ to \d+, not '-1'/],
    ["--size-penalty=nan", /'size-penalty' needs a number of at least \d+, not 'nan'/],
    ["--graph-order=two\nlines", /'graph-order' needs one of control-flow, priority, not 'two\\nlines'/],
  ]) {
    test(`${JSON.stringify(flag)} gets one line that says what is valid`, () => {
      const { status, stdout, stderr } = spawn([flag, "heating.lua"]);
      assert.match(stderr, /^trufa: .+\n$/);
      assert.match(stderr, message);
      assert.equal(stdout, "");
      assert.ok(status > 0);
    });
  }

  test("the manual lists what --help lists", () => {
    const page = fs.readFileSync(optionsPage, "utf8");
    assert.ok(page === withOptionsTable(page, spawn(["--help"]).stdout), "run `node scripts/options.js`");
  });

  test("the package's type has what --help lists", () => {
    const isCurrent = fs.readFileSync(optionsTypeFile, "utf8") === optionsType(spawn(["--help"]).stdout);
    assert.ok(isCurrent, "run `node scripts/options.js`");
  });
});
