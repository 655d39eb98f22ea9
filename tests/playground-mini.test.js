// Mini in the playground: its examples, its engine, and how the choice of language is kept.

import assert from "node:assert/strict";
import zlib from "node:zlib";
import { checkStopsSpinning, playgroundTests } from "./support/playground.js";

const test = playgroundTests();
const covered = [];

const HOT = `fn small(n) { return n * 3; }
fn hot(n) { return small(n) + 1; }
let i = 0;
while i < 9000 { hot(i); i = i + 1; }
print("done");`;

function miniTest(name, body) {
  test(name, async (playground) => {
    await playground.chooseLanguage("Mini");
    await body(playground);
  });
}

function example(title, output, check) {
  covered.push(title);
  miniTest(title, async (playground) => {
    await playground.choose(title);
    await playground.run();
    assert.equal(await playground.output.textContent(), output);
    await check(playground);
  });
}

const namesOf = (cards) => cards.map((card) => card.split(" | ")[0]);

miniTest("Mini opens on its first example, and has none that is not tested below", async (playground) => {
  assert.deepEqual(await playground.listed("Mini examples"), covered);
  assert.equal(await playground.chosen(), covered[0]);
});

example("An overflow", "20! = 2432902008176640000\n21! = 51090942171709440000\n", async (playground) => {
  await playground.moment("line 2 turned MulInt into MulIntBig, invalidating factorial").click();
  assert.equal(await playground.currentLine(), "return a * b;");
  assert.match((await playground.notes())["return a * b;"], /polymorphic mul/);
  await playground.chooseCompilation("factorial #2");
  assert.match((await playground.cards())[1], /^times:1.*✓ inlined/);
});

example("A redefined function", "before 15150\nafter 10200\n", async (playground) => {
  await playground.moment("line 19 replaced price, invalidating total").click();
  assert.equal(await playground.currentLine(), "fn price(n) { return n * 2 + 1; }");
  assert.deepEqual(namesOf(await playground.cards()), ["total", "price:1"]);
  await playground.chooseCompilation("total #2");
  const cards = await playground.cards();
  assert.deepEqual(namesOf(cards).toSorted(), ["price:1", "price:19new", "total"]);
  assert.ok(cards.slice(1).every((card) => card.includes("✓ inlined")), cards.join("\n"));
});

example("Objects and shapes", "102000000\n", async (playground) => {
  assert.equal(await playground.timeline.getByRole("group", { name: /^Lane of/ }).first().getAttribute("aria-label"), "Lane of main");
  assert.match((await playground.notes())["return {x: x, y: y};"], /^allocation removed in distance/);
  await playground.chooseCompilation("distance #1");
  const allocations = async () => (await playground.panel.locator("pre").allTextContents()).join("\n").match(/allocate/g)?.length ?? 0;
  assert.equal(await allocations(), 0);
  await playground.button("Recorded").click();
  assert.ok((await allocations()) >= 3);
  await playground.tab("Inlining tree");
  assert.equal((await playground.cards()).filter((card) => /^(plus|point):.*✓ inlined/.test(card)).length, 4);
  await playground.tab("Nodes");
  await playground.pick("Function", "plus, line 5");
  const costs = await playground.panel.locator(".node", { hasText: "GetField" }).locator(".cost").allTextContents();
  assert.deepEqual(costs, Array(4).fill("monomorphic"));
});

test("Mini's engine is fetched only once Mini is chosen", async (playground) => {
  const engines = new Set();
  const note = (request) => request.url().endsWith(".wasm") && engines.add(request.url());
  playground.page.context().on("request", note);
  await playground.visit(playground.url);
  await playground.run("print(1)");
  assert.equal(engines.size, 1);
  await playground.chooseLanguage("Mini");
  await playground.run("print(2);");
  playground.page.context().off("request", note);
  assert.deepEqual([engines.size, await playground.output.textContent()], [2, "2\n"]);
});

test("a change of language keeps your own text, and highlights it anew", async (playground) => {
  const source = 'let s = "a # \\" b"; print(s.len, 1.5); # if';
  await playground.write(source);
  await playground.chooseLanguage("Mini");
  assert.equal(await playground.editor.textContent(), source);
  const tokens = await playground.editor.locator("[class^=token-]").evaluateAll((all) => all.map((it) => `${it.className.slice(6)} ${it.textContent}`));
  assert.deepEqual(tokens, ["keyword let", 'string "a # \\" b"', "builtin print", "number 1.5", "comment # if"]);
});

miniTest("Mini's errors mark their line", async (playground) => {
  await playground.run('print("first");\nlet zero = 0;\nprint(1 / zero);');
  assert.equal(await playground.output.textContent(), "first\nmain.mini:3: division by zero");
  assert.deepEqual(await playground.notes(), { "print(1 / zero);": "division by zero" });
  await playground.run("let a = 1;\nlet = 2;");
  assert.deepEqual(await playground.notes(), { "let = 2;": "expected a name, not '='" });
});

miniTest("Mini shows output and events as it runs, and Stop keeps them", async (playground) => {
  await playground.write('fn spin() {}\nprint("spinning");\nwhile true { spin(); }');
  await playground.button("Run").click();
  await playground.output.getByText("spinning").waitFor();
  await checkStopsSpinning(playground, "print(6 * 7);");
});

miniTest("a Mini program that prints without end can be stopped, and keeps its profile", async (playground) => {
  await playground.button("Settings").click();
  await playground.page.getByLabel("Compile hot code").uncheck();
  await playground.page.keyboard.press("Escape");
  await playground.write('let i = 0;\nwhile true { print("line", i); i = i + 1; }');
  await playground.button("Run").click();
  await playground.output.getByText(/line \d{6}/).waitFor();
  await playground.button("Stop").click();
  await playground.ended();
  assert.match(await playground.output.textContent(), /^Earlier output is not shown\.line \d+\n/);
  await playground.tab("Profile");
  assert.match(await playground.panel.getByRole("rowheader").first().textContent(), /^main/);
});

miniTest("a Mini program that hoards memory is ended", async (playground) => {
  await playground.run('let s = "x";\nwhile len(s) < 10000000 { s = s + s; }\nlet all = [];\nwhile true { push(all, s + "y"); }');
  assert.equal(await playground.output.textContent(), "not enough memory");
  await playground.run("print(6 * 7);");
  assert.equal(await playground.output.textContent(), "42\n");
});

miniTest("Mini has the listings, the profile, the settings and Compare", async (playground) => {
  await playground.run(HOT);
  await playground.chooseCompilation("hot #1");
  await playground.tab("Wasm");
  await playground.panel.locator(".run", { hasText: "i64.mul" }).first().click();
  assert.equal(await playground.currentLine(), "fn small(n) { return n * 3; }");
  await playground.tab("Profile");
  assert.ok((await playground.panel.getByRole("rowheader").allTextContents()).includes("hot:2"));

  await playground.button("Settings").click();
  await playground.page.getByLabel("Node budget of a caller").fill("5");
  await playground.page.keyboard.press("Tab");
  await playground.button("Compare").click();
  await playground.panel.getByText("Both printed the same.").waitFor();
  const [on, off] = await playground.panel.locator(".side").all();
  assert.match((await playground.cards(on))[1], /^small:1refused \|.* 5 nodes \| Raise “Node budget of a caller”$/);
  assert.match(await off.textContent(), /^JIT off[\d.]+ m?s0 compilations/);
});

miniTest("a link and the saved text each carry their language", async (playground) => {
  const { page } = playground;
  const source = 'print("shared ✓");';
  const shown = async () => [await playground.language.inputValue(), await playground.editor.textContent()];
  await playground.write(source);
  await playground.visit(playground.url);
  assert.deepEqual(await shown(), ["mini", source]);

  await playground.button("Copy link").click();
  await playground.notice.getByText("It carries the source").waitFor();
  const link = page.url();
  const [version, payload] = new URL(link).hash.split(".");
  assert.deepEqual([version, JSON.parse(zlib.inflateSync(Buffer.from(payload, "base64url")))], ["#v1", { language: "mini", source, settings: {} }]);
  await playground.chooseLanguage("Lua");
  await playground.write("print('mine')");

  await playground.visit(link);
  assert.deepEqual([...(await shown()), await playground.status.textContent()], ["mini", source, ""]);
  await playground.run();
  assert.equal(await playground.output.textContent(), "shared ✓\n");
  await playground.visit(playground.url);
  assert.deepEqual(await shown(), ["lua", "print('mine')"]);
});

test("a dropped source file chooses its language", async (playground) => {
  await playground.drop({ "hot.mini": HOT });
  await playground.editor.getByText("small(n) + 1").waitFor();
  await playground.run();
  assert.deepEqual([await playground.language.inputValue(), await playground.output.textContent()], ["mini", "done\n"]);
});
