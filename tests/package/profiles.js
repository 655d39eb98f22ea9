// Starting and stopping the profiler, and where warnings go.

import { assert } from "chai";
import { createLua } from "trufa";
import { scenario } from "./support.js";

function spin(milliseconds) {
  const end = performance.now() + milliseconds;
  while (performance.now() < end);
}

function countOf(folded, name) {
  const lines = folded.split("\n").filter((line) => line.includes(name));
  return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

export default {
  "a profile has the host's slow functions, and not the time between runs": scenario(async (lua, seen) => {
    lua.set("wait", () => spin(2));
    const [frame] = lua.runSync(`
      local function waiting() wait() end
      local function counting() for _ = 1, 2e4 do end end
      return function() waiting() counting() end`);
    assert.isUndefined(lua.stopProfile());
    lua.startProfile();
    let inRuns = 0;
    for (let turn = 0; turn < 30; turn++) {
      const start = performance.now();
      frame();
      inRuns += performance.now() - start;
      spin(4);
    }
    const { folded, table } = lua.stopProfile();
    const ofProgram = countOf(folded, "") - countOf(folded, "[compiler]");
    assert.isAbove(countOf(folded, "waiting"), ofProgram / 2);
    assert.isAtMost(countOf(folded, "") / 2, inRuns + 10);
    assert.match(table, /^ +[\d.]+% +[\d.]+% .* {2}host function$/m);
    assert.isTrue(seen.events.some(({ event }) => event === "samples"));
  }),

  "starting and stopping in the midst of compiled code changes no result": scenario(async (lua) => {
    lua.set("toggle", (turn) => (turn % 2 ? lua.startProfile() : void lua.stopProfile()));
    const source = "local total = 0 for turn = 1, 8 do toggle(turn) for i = 1, 3e5 do total = total + #tostring(i) end end";
    assert.equal(await lua.run(`${source} return total`), 8 * 1_688_895);
  }),

  "warnings go to stderr": async () => {
    let text = "";
    const lua = await createLua({ stderr: (bytes) => (text += new TextDecoder().decode(bytes)) });
    lua.runSync("warn('@on') warn('careful')");
    lua.close();
    assert.equal(text, "Lua warning: careful\n");
  },
};
