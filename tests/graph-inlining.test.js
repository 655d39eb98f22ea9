// The graph inliner's orders, weights, decision policies, call shapes and refusals.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callsTo, describeOnEachHost } from "./support/engine.js";

const calleesOf = ({ callees }) => callees.map(({ name }) => name);
const verdicts = ({ events }) => events.filter(({ event }) => event === "inlining" || event === "not inlining");

/** The callees that were accepted, after checking that calls to just those have stopped. */
function inlined(result, callsByName) {
  const accepted = result.find("inlining").flatMap(calleesOf);
  for (const [name, calls] of Object.entries(callsByName)) {
    assert.equal(callsTo(result, name) < calls, accepted.includes(name), name);
  }
  return accepted;
}

describeOnEachHost("graph inlining", (engine) => {
  const run = (program, target, options) =>
    engine.run(program, {
      "inlining-policy": "graph",
      "compile-only": target,
      "call-target-profiling": true,
      ...options,
    });
  const weighed = (options) => inlined(run("weights", "caller", options), { heavy: 3000, guarded: 3000, light: 3000 });

  test("the order decides which calls fit", () => {
    const [bare] = run("weights", "caller", { "inlining-policy": "off" }).find("opt done");
    const tight = { "max-desired-size": bare.graphNodes + 1 };
    assert.deepEqual(weighed({ "graph-order": "control-flow" }), ["heavy", "guarded", "light"]);
    assert.deepEqual(weighed({ "graph-order": "priority" }), ["guarded", "light", "heavy"]);
    assert.deepEqual(weighed({ "graph-order": "control-flow", ...tight }), ["heavy"]);
    assert.deepEqual(weighed({ "graph-order": "priority", ...tight }).slice(0, 2), ["guarded", "light"]);
  });

  test("each weight admits other callees under one limit", () => {
    const limit = { "graph-decision": "static-size", "max-inline-size": 20 };
    assert.deepEqual(weighed({ ...limit, "graph-weight": "complexity" }), ["guarded", "light"]);
    assert.deepEqual(weighed({ ...limit, "graph-weight": "code-size" }), ["light"]);
    assert.deepEqual(weighed({ ...limit, "graph-weight": "compiled-size" }), []);
  });

  test("a call that is passed a new object weighs less", () => {
    const limit = { "graph-decision": "static-size", "max-inline-size": 12 };
    const accepted = (boost) => inlined(run("escaping", "caller", { ...limit, "preferred-call-boost": boost }), { fresh: 2000, kept: 2000 });
    assert.deepEqual(accepted(2), ["fresh"]);
    assert.deepEqual(accepted(1), []);
  });

  // `bulky` weighs 33 and runs 0.999 times a call; `rarely` weighs 23 and runs 0.099 times.
  for (const [policy, accepted, reasons] of [
    ["static-size", ["rarely"], ["too large 33.00 > 26.00", "size 23.00 <= 26.00"]],
    ["minimum-code-size", [], ["too large 33.00 > 25.97", "too large 23.00 > 10.00"]],
    ["dynamic-size", ["rarely"], ["too large 33.00 > 30.00", "size 23.00 <= 28.57"]],
    ["greedy-size", ["bulky"], ["size 33.00 <= 49.95", "too large 23.00 > 10.00"]],
    ["greedy-machine-code", [], ["too large 33.00 > 29.97", "too large 23.00 > 10.00"]],
    ["weight-based", ["bulky", "rarely"], ["weight 1.10", "weight 0.77"]],
  ]) {
    test(`${policy} applies its own limit`, () => {
      const options = { "graph-decision": policy, "max-inline-size": 26, "max-greedy-inline-size": 30 };
      const result = run("inliners", "caller", options);
      assert.deepEqual(inlined(result, { often: 5000, bulky: 5000, rarely: 500 }), ["often", ...accepted]);
      assert.deepEqual(verdicts(result).slice(1).map(({ reason }) => reason), reasons);
    });
  }

  const WITH_FALLBACK = { "call-profile-width": 2, "inline-megamorphic-calls": true };

  for (const [subject, caller, shape, callees, exits] of [
    ["a local function that is never reassigned", "call_local", "exact", ["add"], []],
    ["a global function", "call_global", "assumption", ["square"], []],
    ["a call that has seen one callee", "call_one", "type-checked", ["add"], ["new callee"]],
    ["a call that has seen two", "call_two", "polymorphic", ["double", "add"], ["new callee"]],
    ["a call whose profile is full", "call_three", "megamorphic", ["double", "negate"], []],
  ]) {
    test(`${subject} is ${shape}`, () => {
      const result = run("shapes", caller, WITH_FALLBACK);
      assert.deepEqual(result.find("inlining").map((it) => [it.shape, calleesOf(it)]), [[shape, callees]]);
      assert.equal(result.find("opt done")[0].inlinedCalls, callees.length);
      assert.deepEqual(result.find("exit").map(({ reason }) => reason), exits);
      assert.equal(result.find("opt invalidated").length, exits.length);
    });
  }

  test("a megamorphic call's fallback still calls the callee that was left out", () => {
    const [off, on] = [{ "call-profile-width": 2 }, WITH_FALLBACK].map((it) => run("shapes", "call_three", it));
    assert.equal(callsTo(on, "add"), callsTo(off, "add"));
    assert.ok(callsTo(on, "negate") < callsTo(off, "negate") / 2);
  });

  test("overwriting an assumed callee invalidates", () => {
    const { find } = run("invalidation", "measure");
    assert.equal(find("inlining")[0].shape, "assumption");
    assert.equal(find("opt invalidated")[0].cause.kind, "assumption broken");
  });

  test("a verdict names its call chain", () => {
    const { log } = run("nesting", "chain", { "trace-inlining": true, "max-inline-level": 0 });
    assert.match(log[0], /^inlining chain@4: \w+ middle \|reason size \S+ <= 119\.88$/);
    assert.match(log[1], /^not inlining chain@4->middle@3: \w+ leaf \|reason level > 0$/);
  });

  for (const [reason, program, target, options] of [
    [/^monomorphic inlining disabled$/, "shapes", "call_one", { "inline-monomorphic-calls": false }],
    [/^polymorphic inlining disabled$/, "shapes", "call_two", { "inline-polymorphic-calls": false }],
    [/^megamorphic inlining disabled$/, "shapes", "call_three", { "call-profile-width": 2 }],
    [/^one of several callees not inlinable$/, "mixed-callees", "mixed", {}],
    [/^host function without intrinsic$/, "nesting", "hosted", {}],
    [/^number of recursions > 1$/, "nesting", "sum_to", {}],
    [/^compiled code too large \d+ > 1$/, "nesting", "sum_to,main", { "osr-threshold": 2000, "small-compiled-code-size": 1 }],
    [/^cut off by weight 0\.33$/, "inliners", "caller", { "graph-decision": "weight-based", "max-inline-weight": 0.3 }],
    [/^cut off by max-desired-size$/, "nesting", "chain", { "max-desired-size": 1 }],
  ]) {
    test(`refuses with ${reason.source}`, () => {
      const reasons = run(program, target, options).find("not inlining").map((it) => it.reason);
      assert.ok(reasons.some((it) => reason.test(it)), reasons.join("; "));
    });
  }
});
