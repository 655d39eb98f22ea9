// Splitting gives each caller a copy of its callee that only that caller has specialized.

import assert from "node:assert/strict";
import { test } from "node:test";
import { describeOnEachHost } from "./support/engine.js";

const splits = ({ find }) => find("split").map(({ target, site }) => `${target.name}@${site.line}`);

describeOnEachHost("splitting", (engine) => {
  const run = (options) => engine.run("splitting", { "trace-splitting": true, "trace-polymorphism": true, ...options });

  test("without it, both callers inline a polymorphic addition", () => {
    const result = run({ splitting: false });
    assert.deepEqual(splits(result), []);
    for (const caller of ["integers", "floats"]) {
      assert.deepEqual(result.find("polymorphic", caller).map(({ node, source }) => [node, source.line]), [["add", 2]]);
    }
    assert.match(result.log[0], /^polymorphic add@splitting\.lua:2 \|simpleName Add\w+$/);
  });

  for (const policy of ["size", "polymorphism"]) {
    test(`the ${policy} policy makes that addition monomorphic`, () => {
      const { find } = run({ splitting: true, "splitting-policy": policy });
      assert.deepEqual(find("polymorphic"), []);
      for (const caller of ["integers", "floats"]) {
        assert.deepEqual(find("opt done", caller).map(({ size }) => size.polymorphic), [0]);
        assert.equal(find("inline success", caller).find(({ callee }) => callee.name === "add").callee.split, true);
      }
    });
  }

  test("only the size policy splits callees that are not polluted", () => {
    const bySize = run({ splitting: true, "splitting-policy": "size" });
    assert.deepEqual(splits(bySize), ["twice@5", "add@5", "floats@11", "add@6"]);

    const byPolymorphism = run({ splitting: true, "splitting-policy": "polymorphism" });
    assert.deepEqual(splits(byPolymorphism), ["add@5", "add@6"]);
    assert.match(byPolymorphism.log[1], /^split add <split> \|ASTSize \d+ \(1\/0\) \|Split# 2 \|Source splitting\.lua:6$/);
  });

  test("the callee's size and the budget limit it", () => {
    assert.deepEqual(splits(run({ splitting: true, "splitting-max-callee-size": 1 })), []);
    assert.deepEqual(splits(run({ splitting: true, "splitting-growth-limit": 0 })), []);
  });
});
