// The inliners decide differently on one program, and the compiled code does as they decided.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callsTo, describeOnEachHost, listings } from "./support/engine.js";

/** How often the program calls each callee. */
const CALLS = { often: 5000, bulky: 5000, rarely: 500 };

/** Each inliner's own limit is tight enough to refuse something, and the others ignore it. */
const OPTIONS = { "compile-only": "caller", "inlining-max-callee-size": 30, "call-target-profiling": true };

const INLINED = {
  tree: ["often", "bulky", "rarely"],
  greedy: ["often"],
  graph: ["often", "bulky"],
  off: [],
};

const names = (events) => events.map(({ callee }) => callee.name);

describeOnEachHost("inlining", ({ host, run, trace }) => {
  test("a callee that several arms reach is not copied without bound", () => {
    const { stderr } = run("recursive-handler", { "inline-megamorphic-calls": true, stats: true });
    assert.match(stderr, /\|Compiled [1-9].*\|Failed 0 /);
  });

  for (const [policy, inlined] of Object.entries(INLINED)) {
    test(`${policy} inlines ${inlined.join(", ") || "nothing"}`, () => {
      const result = run("inliners", { ...OPTIONS, "inlining-policy": policy, "print-ir": true });
      assert.deepEqual(names(result.find("inline success")), inlined);

      for (const [name, calls] of Object.entries(CALLS)) {
        // The caller is compiled about a fifth of the way in.
        if (inlined.includes(name)) assert.ok(callsTo(result, name) < calls / 4, name);
        else assert.equal(callsTo(result, name), calls, name);
      }
      const { lines } = listings(result.log).find(({ stage }) => stage === "optimized");
      assert.equal(lines.filter((line) => line.includes("= call slot")).length, 3 - inlined.length);
    });
  }

  test("in Wasm, tree's budget shrinks as more is compiled", () => {
    const options = { "compile-only": "caller", "compilation-threshold": 50, "inlining-max-caller-size": 60 };
    const withGrowth = (growth) => run("many-callers", { ...options, "threshold-growth": growth, "trace-compilation": true });
    assert.equal(withGrowth(0).find("inline success").length, 40);
    const { find, stderr } = withGrowth(100);
    // The budget is whole until nine times 700 nodes have been compiled, and half of it is too little for the callee.
    const nodesOfEach = Number(/IRNodes +(\d+)/.exec(stderr)[1]) + 100;
    const withWholeBudget = Math.ceil((9 * 700) / nodesOfEach);
    assert.ok(withWholeBudget < 40);
    assert.equal(find("inline success").length, host === "native" ? 40 : withWholeBudget);
  });

  test("tree goes on past a callee that breaks the budget", () => {
    const result = run("inliners", { ...OPTIONS, "inlining-max-caller-size": 45, "trace-inlining": true });
    assert.match(result.log[0], /^inline start caller \|ASTSize \d+ \(0\/0\) \|C\/T 1000\/\d+ \|L\/T 1000\/1000 /);
    assert.match(result.log[1], /^inline success often .*\|frequency 1\.00 .*\|index 0 \|force N \|callSites 1$/);
    assert.match(result.log[2], /^inline failed bulky .*\|index 1 .*\|reason totalNodeCount > 45$/);
    assert.match(result.log[3], /^inline success rarely .*\|frequency 0\.10 .*\|index 2 /);
    assert.match(result.log[4], /^inline done caller /);
    assert.equal(callsTo(result, "bulky"), CALLS.bulky);
  });

  test("tree inlines a metamethod however many sites it has", () => {
    const { find } = run("operators", { "compile-only": "caller", "inlining-max-caller-size": 100 });
    assert.deepEqual(find("inline success").map(({ callee, forced }) => [callee.name, forced]), [["Point.__mul", true]]);
    assert.deepEqual(find("inline failed").map(({ callee, reason }) => [callee.name, reason]), [["mix", "deepNodeCount * callSites > 100"]]);
  });

  test("tree unrolls a recursion up to its limit", () => {
    for (const limit of [1, 3]) {
      const { find } = run("nesting", { "compile-only": "sum_to", "max-recursive-inlining": limit });
      assert.equal(find("opt done")[0].inlinedCalls, limit);
      assert.deepEqual(find("inline failed").map(({ reason }) => reason), [`number of recursions > ${limit}`]);
    }
  });

  test("greedy inlines one site a round, and compiles after a round that finds none", () => {
    const { log } = trace("inliners", {
      "compile-only": "caller",
      "inlining-policy": "greedy",
      "trace-inlining": true,
      "trace-inlining-details": true,
      "trace-compilation-details": true,
    });
    assert.match(log[0], /^inlined often \|Nodes \d+\/\d+ \|Calls 999\/1000 \|metric \S+ \|Source inliners\.lua:19$/);
    assert.match(log[1], /^inlined bulky .*\|Calls 100\/100 /);
    assert.equal(log[2], "inlining stopped caller |Remaining 1 |Reason no site qualifies");
    assert.match(log[3], /^remaining rarely .*\|Calls 10\/100 .*\|Source inliners\.lua:20$/);
    assert.match(log[4], /^opt queued caller .*\|C\/T 1200\//);
  });

  for (const policy of ["tree", "greedy", "graph"]) {
    test(`${policy} inlines both callees of a polymorphic call, unless that is off`, () => {
      const options = { "compile-only": "call_two", "inlining-policy": policy };
      assert.equal(run("shapes", options).find("opt done")[0].inlinedCalls, 2);
      assert.equal(run("shapes", { ...options, "inline-polymorphic-calls": false }).find("opt done")[0].inlinedCalls, 0);
    });
  }
});
