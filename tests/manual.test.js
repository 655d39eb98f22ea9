// The code that the manual shows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { commandFor, root, targetFolder } from "../scripts/lib/paths.js";
import { codeBlocks, writeCrate } from "./support/crates.js";
import { folderFor, succeed } from "./support/install.js";

test("the README's Rust example is examples/embed.rs", () => {
  const [shown] = codeBlocks("README.md", "rust");
  assert.equal(shown, fs.readFileSync(path.join(root, "examples/embed.rs"), "utf8").replace(/^\/\/!.*\n\n/, ""));
});

test("the guide's language compiles its loop and inlines its call, in a crate outside the checkout", (t) => {
  const folder = folderFor(t);
  const page = "docs/your-language.md";
  writeCrate(folder, "tiny", codeBlocks(page, "toml")[0].replace('"PATH"', JSON.stringify(root)), {
    "src/main.rs": `#![deny(warnings)]\n${codeBlocks(page, "rust").join("\n")}`,
    "Cargo.lock": fs.readFileSync(path.join(root, "Cargo.lock")),
  });
  // Unoptimized, Cranelift builds in a third of the time.
  const cargo = ["cargo", "run", "--config=profile.dev.debug=false", `--target-dir=${path.join(targetFolder, "guide")}`];
  const flags = ["--trace-compilation", "--trace-inlining", "--background-compilation=false"];
  const { stdout, stderr } = succeed([...cargo, "--", ...flags], folder);
  assert.equal(stdout, "Some(8999995500000500000)\n");
  assert.match(stderr, /inline success +square/);
  assert.match(stderr, /opt done +total/);
});

// `cargo test` has built these.
const EXAMPLES = {
  embed: [/^opt done$/m, /^total 15000000$/m],
  config: [/^shop is served at 10\.0\.0\.2:8002$/m, /^retries after 50 ms, times 2$/m],
  game: [/^after 10 s: \d{3} bounces$/m],
  handlers: [/^greet: hello, user 7$/m, /^hoard failed: not enough memory$/m, /^snoop failed: .*'io'/m, /^spin failed: timed out$/m],
};

for (const [name, lines] of Object.entries(EXAMPLES)) {
  test(`the example ${name} runs`, () => {
    const { stdout } = succeed([path.join(targetFolder, "release/examples", name)], root);
    for (const line of lines) assert.match(stdout, line);
  });
}

test("the architecture page shows a real node, and real lines of the log", () => {
  const page = "docs/architecture.md";
  const [node] = codeBlocks(page, "rust");
  assert.ok(fs.readFileSync(path.join(root, "src/lua/lang/nodes/arithmetic.rs"), "utf8").includes(node));

  const [, ...words] = codeBlocks(page, "sh")[0].split(/[\s\\]+/).filter(Boolean);
  const { stderr } = succeed([...commandFor("trufa", "native"), ...words], path.join(root, "tests/programs"));
  const logged = stderr.split("\n").map((line) => line.replaceAll(/ +/g, " ").split("|").map((field) => field.trim()));
  const shown = codeBlocks(page, "text").flatMap((block) => block.split("\n")).filter((line) => line.startsWith("[trufa]"));
  assert.equal(shown.length, 6);
  for (const line of shown) {
    assert.ok(logged.some((fields) => line.split(" |").every((field) => fields.includes(field))), line);
  }
});
