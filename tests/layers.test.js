// The folders of src/ and of src/lua/ form layers: each uses only those before it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/lib/paths.js";

const CORE = "base options host heap inlining events abi ir backend compiler vm builder jit exec lua".split(" ");
const LUA = "dialect text syntax object lang library raw api command".split(" ");

/** Bans that the order alone does not give. */
const FORBIDDEN = {
  "src/lua": ["ir", "backend", "compiler", "jit", "exec"],
  "src/backend": ["heap"],
};

/** `Lua` and its handles must name each other. */
const API_CYCLE = ["engine", "error", "handle", "shared", "value"];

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

/** Those of a file's paths that start with none of the allowed ones. */
function usesOutside(allowed, source, paths) {
  const items = paths.map((names) => names.join("::"));
  const isAllowed = (item) => allowed.some((prefix) => `${item}::`.startsWith(`${prefix}::`));
  return items.filter((item) => !isAllowed(item)).map((item) => `${source.file} uses ${item}`);
}

test("each folder of the core uses only those before it", () => checkLayers("src", CORE));

test("each folder of Lua uses only those before it", () => checkLayers("src/lua", LUA));

test("the Rust API and the command use only the raw API, and the core's host, options and events", () => {
  const faults = ["api", "command"].flatMap((layer) => {
    const allowed = ["host", "options", "events", "lua::raw", `lua::${layer}`];
    return sourcesIn(`src/lua/${layer}`).flatMap((source) => usesOutside(allowed, source, pathsIn(source)));
  });
  assert.deepEqual(faults, []);
});

test("so do the bindings to JavaScript, apart from running the command", () => {
  const allowed = ["host", "options", "events", "lua::raw", "lua::run_command", "lua::CommandHost"];
  const uses = sourcesIn("web/src").map((source) => {
    const spelled = [...source.code.matchAll(/\buse (trufa::[^;]*);|\b(trufa(?:::\w+)+)/g)];
    const items = spelled.flatMap(([, tree, inline]) => expand(tree ?? inline));
    return { source, paths: items.map((item) => item.split("::").slice(1)) };
  });
  assert.ok(uses.some(({ paths }) => paths.some((names) => names.join("::") === "lua::raw::Context")));
  assert.deepEqual(uses.flatMap(({ source, paths }) => usesOutside(allowed, source, paths)), []);
});

test("the Rust API's modules use only earlier groups, apart from one declared cycle", () => {
  const index = fs.readFileSync(path.join(root, "src/lua/api/mod.rs"), "utf8");
  const groups = index.split("\n\n").map((text) => ({
    modules: [...text.matchAll(/^mod (\w+);/gm)].map((match) => match[1]),
    isCycle: text.startsWith("// A cycle"),
  }));
  assert.deepEqual(groups.filter((group) => group.isCycle).map((group) => group.modules), [API_CYCLE]);
  const exported = [...index.matchAll(/^pub use (?:self::)?([^;]*);/gm)].flatMap((match) => expand(match[1]));
  const moduleOf = (name) => exported.find((item) => item.endsWith(`::${name}`))?.split("::")[0] ?? name;
  const groupOf = (module) => groups.findIndex((group) => group.modules.includes(module));
  const faults = sourcesIn("src/lua/api").flatMap((source) => {
    const user = source.file.split("/")[3].replace(".rs", "");
    const mayUse = (module) =>
      module === user || groupOf(module) < groupOf(user) || (API_CYCLE.includes(module) && API_CYCLE.includes(user));
    const used = pathsIn(source).filter((names) => names[1] === "api").map((names) => moduleOf(names[2]));
    return used.filter((module) => !mayUse(module)).map((module) => `${source.file} uses ${module}`);
  });
  assert.deepEqual(faults, []);
});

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
