// Files and variables in memory.

import { assert } from "chai";
import { failure, scenario } from "./support.js";

const FILES = { "main.lua": "return 'main', ...", "/lib/util/init.lua": "return {n = 1}", "./data.txt": new Uint8Array([97, 10, 98]) };
const text = (bytes) => bytes && new TextDecoder().decode(bytes);

export default {
  "io, dofile and require find them, however a path is spelled": scenario({ files: FILES }, (lua) => {
    const source = `local lines = {} for line in io.lines('/lib/../data.txt') do lines[#lines + 1] = line end
      return dofile('./main.lua'), loadfile('/main.lua')(2), require('lib.util').n, lines, io.open('/etc/passwd')`;
    assert.deepEqual(lua.runSync(source), ["main", "main", 1, ["a", "b"], undefined, "/etc/passwd: No such file or directory", 2]);
  }),

  "what a script writes, the host reads, and the reverse": scenario({ files: {} }, (lua) => {
    lua.writeFile("in.txt", "héllo");
    const source = `local file <close> = io.open('out.txt', 'w+')
      file:write(io.open('in.txt'):read('a'), ' world') file:seek('set', 1) file:write('EE') file:seek('end', 2) file:write('!') file:flush()
      io.open('in.txt', 'a'):write('.'):close()
      local scratch = io.tmpfile() scratch:write('temporary') scratch:seek('set')
      return os.rename('in.txt', 'moved.txt'), os.remove(os.tmpname()), scratch:read('a'), io.open('out.txt'):write('x')`;
    assert.deepEqual(lua.runSync(source), [true, true, "temporary", undefined, "Bad file descriptor", 9]);
    assert.deepEqual(["out.txt", "moved.txt", "in.txt"].map((path) => text(lua.readFile(path))), ["hEEllo world\0\0!", "héllo.", undefined]);
  }),

  "no library reaches the real system beside them": scenario({ files: {}, libs: ["io", "os"] }, (lua) => {
    assert.deepEqual(lua.runSync("return os.getenv('PATH'), os.execute(), (io.popen('true')), (io.open('package.json'))"), [undefined, false, undefined, undefined]);
  }),

  "scripts write no more than the memory limit": scenario({ files: {}, memoryLimit: 4 << 20 }, (lua) => {
    const fill = "local file, n, ok, why = io.open('big', 'w'), 0 repeat n = n + 1 ok, why = file:write(('x'):rep(1e6)) until not ok file:close() return n, why";
    for (let round = 0; round < 2; round++) assert.deepEqual(lua.runSync(fill), [5, "No space left on device"]);
    assert.isBelow(lua.runSync("local n = 0 while true do local file = io.open('f' .. n, 'w') if not file then return n end file:close() n = n + 1 end")[0], 1000);
  }),

  "os.getenv finds the given variables alone": scenario({ environment: { MODE: "tëst" } }, async (lua) => {
    assert.deepEqual(lua.runSync("return os.getenv('MODE'), os.getenv('PATH'), os.getenv('constructor'), io, os.exit"), ["tëst", ...Array(4)]);
    await failure(lua.run("assert(os.remove('package.json'))"), "runtime", /not permitted/);
    assert.throws(() => lua.readFile("a"), /option 'files'/);
  }),
};
