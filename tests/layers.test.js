// The folders of src/ and of src/lua/ form layers: each uses only those before it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/lib/paths.js";

const CORE = "base options host heap inlining events abi ir backend compiler vm builder jit exec lua".split(" ");
const LUA = "text syntax object lang library raw api command".split(" ");

/** Bans that the order alone does not give. */
const FORBIDDEN = {
  "src/lua": ["ir", "backend", "compiler", "jit", "exec"],
  "src/backend": ["heap"],
  "src/lua/api": ["text", "syntax", "object", "lang", "library"],
  "src/lua/command": ["text", "syntax", "object", "lang", "library"],
};

const isTest = (file) => /(^|\/)(tests|mock)(\.rs|\/)/.test(file);

/** Each file under a folder, without its comments and strings. Tests may use any layer. */
function sourcesIn(folder) {
  const files = fs.readdirSync(path.join(root, folder), { recursive: true }).map((file) => file.replaceAll(path.sep, "/"));
  return files
    .filter((file) => file.endsWith(".rs") && !isTest(file))
    .map((file) => {
      const text = fs.readFileSync(path.join(root, folder, file), "utf8");
      return { file: `${folder}/${file}`, code: text.replaceAll(/'\\?"'|"(?:\\[^]|[^"\\])*"|\/\/.*/g, "") };
    });
}

/** `a::{b, c::d}` gives `a::b` and `a::c::d`. */
function expand(tree) {
  const group = /([\w:]*::)\{([^{}]*)\}/;
  while (group.test(tree)) {
    tree = tree.replace(group, (_, prefix, items) => items.split(",").map((item) => prefix + item.trim()).join(","));
  }
  return tree.split(",").map((item) => item.trim());
}

/** Every path that a file spells from `crate` or `super`, as a list of names from the crate's root. */
function pathsIn({ file, code }) {
  const module = file.replace(/(\/mod)?\.rs$/, "").split("/").slice(1);
  const spelled = [...code.matchAll(/\buse ((?:crate|super)::[^;]*);|(?<![\w$]|in )((?:crate|super)(?:::\w+)+)/g)];
  return spelled.flatMap(([, tree, inline]) => expand(tree ?? inline)).map((item) => {
    const names = item.split("::");
    const up = names.filter((name) => name === "super").length;
    return up === 0 ? names.slice(1) : [...module.slice(0, -up), ...names.slice(up)];
  });
}

/** The methods that a folder adds to `Vm`, which no import would show. */
function methodsOfVm(sources) {
  const blocks = sources.flatMap(({ code }) => code.match(/^impl<L[^\n]*> Vm<L> \{[^]*?^\}/gm) ?? []);
  return blocks.flatMap((block) => [...block.matchAll(/\bfn (\w+)/g)].map((match) => match[1]));
}

function checkLayers(folder, order) {
  const prefix = folder.split("/").slice(1);
  const folders = new Set(sourcesIn(folder).map(({ file }) => file.split("/")[prefix.length + 1]));
  const unplaced = [...folders].filter((name) => !name.endsWith(".rs") && !order.includes(name));
  assert.deepEqual(unplaced, [], "each folder has its place in the order");
  const faults = order.flatMap((layer, index) => {
    const banned = [...order.slice(index + 1), ...(FORBIDDEN[`${folder}/${layer}`] ?? []), ...(folder === "src" ? ["node", "runtime"] : [])];
    const isBanned = (names) => prefix.every((name, at) => names[at] === name) && banned.includes(names[prefix.length]);
    return sourcesIn(`${folder}/${layer}`).flatMap((source) =>
      pathsIn(source).filter(isBanned).map((names) => `${source.file} uses ${names.join("::")}`),
    );
  });
  assert.deepEqual(faults, []);
}

test("each folder of the core uses only those before it", () => checkLayers("src", CORE));

test("each folder of Lua uses only those before it", { todo: true }, () => checkLayers("src/lua", LUA));

test("no folder calls a method that a later one adds to Vm", () => {
  const faults = ["vm", "builder", "jit"].flatMap((layer) => {
    const index = CORE.indexOf(layer);
    const sourcesOf = (layers) => layers.flatMap((name) => sourcesIn(`src/${name}`));
    const earlier = sourcesOf(CORE.slice(0, index + 1));
    const later = methodsOfVm(sourcesOf(CORE.slice(index + 1, -1)));
    assert.ok(later.includes("dispatch"));
    const unique = later.filter((name) => !earlier.some(({ code }) => new RegExp(`\\bfn ${name}\\b`).test(code)));
    return sourcesIn(`src/${layer}`).flatMap(({ file, code }) =>
      unique.filter((name) => new RegExp(`\\b(self|vm)\\s*\\.${name}\\(`).test(code)).map((name) => `${file} calls ${name}`),
    );
  });
  assert.deepEqual(faults, []);
});

test("the code map names every folder", () => {
  const page = fs.readFileSync(path.join(root, "docs/architecture.md"), "utf8");
  const mapped = [...page.matchAll(/^\| `(src\/[\w/]+)\/` \|/gm)].map((match) => match[1]);
  assert.deepEqual(mapped, [...CORE.slice(0, -1).map((name) => `src/${name}`), ...LUA.map((name) => `src/lua/${name}`)]);
});
