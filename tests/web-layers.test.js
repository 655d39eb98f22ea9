// No two files of web/lib use each other, directly or through others. An import of types alone counts too.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/lib/paths.js";

const LIB = path.join(root, "web/lib");
/** Imports, re-exports, `import()` and `require()` of a relative path. */
const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.[^"']*)["']/g;

function importsOf(file, text) {
  return Array.from(text.matchAll(IMPORT), ([, target]) => path.join(path.dirname(file), target.replace(/\.js$/, ".ts")));
}

/** From each file's name and text to the files that it imports. */
function importGraph(sources) {
  return new Map(Object.entries(sources).map(([file, text]) => [file, importsOf(file, text)]));
}

/** A chain of imports that ends where it starts, if there is one. */
function findCycle(graph) {
  const cleared = new Set();
  function search(file, chain) {
    if (chain.includes(file)) return [...chain.slice(chain.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    const cycle = searchAll(graph.get(file) ?? [], [...chain, file]);
    cleared.add(file);
    return cycle;
  }
  function searchAll(files, chain) {
    return files.map((file) => search(file, chain)).find(Boolean);
  }
  return searchAll([...graph.keys()], [])?.join(" → ");
}

test("a cycle is found through every form of import", () => {
  const sources = {
    "a.ts": 'import type {\n  B,\n} from "./b.js";',
    "b.ts": 'export * from "./c.js";',
    "c.ts": 'import "./d.js";',
    "d.ts": 'type A = import("./a.js").A;',
  };
  assert.equal(findCycle(importGraph(sources)), "a.ts → b.ts → c.ts → d.ts → a.ts");
  assert.equal(findCycle(importGraph({ ...sources, "d.ts": "" })), undefined);
});

test("the files of web/lib form no cycle", () => {
  const files = fs.readdirSync(LIB, { recursive: true }).filter((file) => file.endsWith(".ts"));
  const graph = importGraph(Object.fromEntries(files.map((file) => [file, fs.readFileSync(path.join(LIB, file), "utf8")])));
  assert.ok(graph.get("index.ts").some((file) => graph.has(file)), "no imports were read");
  assert.equal(findCycle(graph), undefined);
});
