// What was written against a release, or stored with it, still works. docs/development.md describes the folder.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { runnerImport } from "vite";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, HOSTS, root, targetFolder } from "../scripts/lib/paths.js";
import { playgroundTests } from "./support/playground.js";
import { folder as scratch, save } from "./support/scratch.js";

const release = path.join(root, "tests/released/69ac54f");
/** Of the file `SHA256SUMS`, so that editing it along with a program is caught too. */
const SUMS_CHECKSUM = "e4d60480c864ef06c17e045a55a9c01fa4a4a63d8c9782fc713d00be9abeadf9";

const read = (name) => fs.readFileSync(path.join(release, name), "utf8");
const linesOf = (text) => text.trimEnd().split("\n");
const checksum = (file) => createHash("sha256").update(fs.readFileSync(file)).digest("hex");
const namesIn = (folder, extension) => fs.readdirSync(path.join(release, folder)).filter((name) => name.endsWith(extension));

function spawn([program, ...words], { cwd = release, input = "", variables = {} } = {}) {
  const env = { ...plainEnvironment, ...variables };
  return spawnSync(program, words, { cwd, input, env, encoding: "utf8", timeout: 120_000, killSignal: "SIGKILL", maxBuffer: 64 << 20 });
}

function succeed(words, options) {
  const outcome = spawn(words, options);
  assert.equal(outcome.status, 0, `${words.join(" ")}\n${outcome.error ?? outcome.stdout + outcome.stderr}`);
  return outcome;
}

test("nothing that was frozen has changed", () => {
  assert.equal(checksum(path.join(release, "SHA256SUMS")), SUMS_CHECKSUM);
  const sums = new Map(linesOf(read("SHA256SUMS")).map((line) => line.split("  ").toReversed()));
  for (const [name, sum] of sums) assert.equal(checksum(path.join(release, name)), sum, `${name} must never be edited`);
  const names = fs.readdirSync(release, { recursive: true }).map((name) => name.replaceAll(path.sep, "/"));
  const files = names.filter((name) => fs.statSync(path.join(release, name)).isFile());
  assert.deepEqual(files.filter((name) => !sums.has(name)), ["SHA256SUMS"]);
});

/** `cargo test` has built these. */
const example = (name) => path.join(targetFolder, "release/examples", `released_${name}`);

describe("Rust", () => {
  const COMPILING = ["--trace-compilation", "--trace-inlining", "--background-compilation=false"];

  test("config", () => assert.equal(succeed([example("config"), "rust/config.lua"]).stdout, read("rust/config.out")));
  test("game", () => assert.equal(succeed([example("game")]).stdout, read("rust/game.out")));

  test("embed, whose events depend on timing", () => {
    const lines = linesOf(succeed([example("embed")]).stdout);
    for (const line of linesOf(read("rust/embed.out"))) assert.ok(lines.includes(line), line);
  });

  test("handlers, which end in any order", () => {
    assert.deepEqual(linesOf(succeed([example("handlers")]).stdout).toSorted(), linesOf(read("rust/handlers.out")));
  });

  test("the guide's language", () => {
    const { stdout, stderr } = succeed([example("guide"), ...COMPILING]);
    assert.equal(stdout, read("rust/guide.out"));
    assert.match(stderr, /inline success +square/);
    assert.match(stderr, /opt done +total/);
  });

  for (const name of namesIn("mini/programs", ".mini")) {
    test(`Mini runs ${name}`, () => {
      const program = `mini/programs/${name}`;
      const { stdout, stderr } = succeed([example("mini"), "--compilation-exceptions-are-fatal", ...COMPILING, program]);
      assert.equal(stdout, read(program.replace(/\.mini$/, ".out")));
      assert.match(stderr, /opt done/);
    });
  }
});

test("JavaScript's calls have their types and their results", () => {
  const output = path.join(scratch, "app");
  save("app/package.json", '{"type": "module"}');
  fs.mkdirSync(path.join(output, "node_modules"));
  fs.symlinkSync(root, path.join(output, "node_modules/trufa"), "junction");
  const tsc = [process.execPath, path.join(root, "node_modules/typescript/bin/tsc"), "--ignoreConfig", "--strict"];
  const settings = ["--module", "nodenext", "--target", "es2022", "--types", "node", "--rootDir", "javascript", "--outDir", output];
  succeed([...tsc, ...settings, "javascript/calls.ts", "javascript/types.ts"]);
  assert.equal(succeed([process.execPath, path.join(output, "calls.js")]).stdout, read("javascript/calls.out"));
});

const hostsOf = (language) => (language === "mini" ? ["native", "node"] : HOSTS);
const withoutVersion = (text) => text.replace(/^Trufa \S+/m, "Trufa");

function checkFlags(language, host, flags) {
  const { stdout } = succeed([...commandFor(language, host), ...flags, language === "mini" ? "hot.mini" : "hot.lua"], { cwd: scratch });
  assert.equal(stdout, read("commands/hot.out"), flags.join(" "));
}

describe("the commands", () => {
  // Some flags write files.
  fs.cpSync(path.join(release, "commands"), scratch, { recursive: true });

  for (const run of JSON.parse(read("commands/runs.json"))) {
    const { language = "trufa", words, input, variables, hosts = hostsOf(language) } = run;
    test([language, ...words].join(" "), () => {
      for (const host of hosts) {
        // A run that names its hosts has the flag that chooses one.
        const command = commandFor(language, run.hosts ? "native" : host);
        const { status, stdout, stderr } = spawn([...command, ...words], { cwd: scratch, input, variables });
        const shown = run.firstLine ? linesOf(stdout)[0] : stdout;
        assert.deepEqual({ host, status, stdout: withoutVersion(shown) }, { host, status: run.status, stdout: withoutVersion(run.stdout) }, stderr);
        assert.ok(stderr.includes(run.stderr ?? ""), `${host}: ${stderr}`);
        if (!run.file) continue;
        assert.ok(fs.readFileSync(path.join(scratch, run.file), "utf8").includes(run.holds), host);
        fs.rmSync(path.join(scratch, run.file));
      }
    });
  }

  const engineFlags = read("commands/engine-flags.txt").trim().split(/\s+/);

  test("each form of each engine flag runs a hot program", () => {
    for (const flag of engineFlags) checkFlags("trufa", "native", ["--background-compilation=false", flag]);
  });

  for (const language of ["trufa", "mini"]) {
    for (const host of hostsOf(language)) test(`${language} takes them all, ${host}`, () => checkFlags(language, host, engineFlags));
  }
});

/** The released playground had no view of these. */
const UNSHOWN = new Set(["opt start", "inlined", "remaining", "inlining stopped", "not inlining"]);
const shownOf = (events) => events.filter(({ event }) => !UNSHOWN.has(event)).map(({ event, time, target, text }) => ({ event, time, target, text }));
const eventsOf = (name) => linesOf(read(`events/${name}`)).slice(1).map((line) => JSON.parse(line));

describe("event files", () => {
  for (const name of namesIn("events", ".jsonl")) {
    test(`${name} is read whole`, async () => {
      const { module } = await runnerImport(path.join(root, "web/playground/worker/events-file.ts"), { configFile: false });
      const delivered = [];
      const file = new File([read(`events/${name}`)], name);
      const outcome = await module.readEvents(file, { event: (event) => delivered.push(event) }, new AbortController().signal);
      assert.equal(outcome.kind, "finished", outcome.message);
      assert.deepEqual(shownOf(delivered), shownOf(eventsOf(name)));
    });
  }

  playgroundTests()("the playground shows one, with its listings", async (playground) => {
    await playground.drop({ "native-tree.jsonl": read("events/native-tree.jsonl") });
    await playground.moment("line 17 replaced Shape.area, invalidating measure").first().click();
    await playground.tab("IR");
    assert.match(await playground.panel.textContent(), /= mul/);
  });
});
