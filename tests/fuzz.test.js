// A quick, fixed batch of the differential fuzzer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findLua } from "../scripts/lib/lua.js";
import { campaign } from "./fuzz/campaign.js";
import { generate } from "./fuzz/program.js";
import { shrink } from "./fuzz/text.js";

const lua = findLua();
const HOSTS = ["native", "node", "checked"];
const COUNT = 200;

test("generated programs give Lua's results on every tier", { skip: !lua && !process.env.CI && "needs lua5.4" }, async () => {
  const { totals, failures } = await campaign({ lua, hosts: HOSTS, first: 100, count: COUNT, batch: 20 });
  assert.deepEqual(failures, []);
  for (const [feature, count] of Object.entries(totals.uses)) assert.ok(count > 0, `no program used ${feature}`);
  for (const host of HOSTS) {
    const { compiled, inlined, deoptimized } = totals[host];
    assert.ok(compiled > COUNT * 0.9 && inlined > COUNT / 4 && deoptimized > COUNT / 2, JSON.stringify(totals));
  }
});

const lua55 = findLua("5.5");

test("generated programs with the forms of Lua 5.5 give its results", { skip: !lua55 && "needs lua5.5" }, async () => {
  const { totals, failures } = await campaign({ lua: lua55, hosts: ["checked"], first: 100, count: COUNT, batch: 20 });
  assert.deepEqual(failures, []);
  assert.ok(totals.uses["5.5"] > COUNT / 10, JSON.stringify(totals));
});

test("shrinking keeps what makes a program fail, and little else", async () => {
  const seed = Array.from({ length: 100 }, (_, index) => index).find((it) => String(generate(it)).includes("goto top"));
  const program = generate(seed);
  await shrink(program, (candidate) => String(candidate).includes("goto top"));
  assert.match(String(program), /goto top/);
  assert.doesNotMatch(String(program), /if I ==|round\(/);
});
