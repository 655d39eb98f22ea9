import { StreamLanguage } from "@codemirror/language";
import { lua as mode } from "@codemirror/legacy-modes/mode/lua";
import type { Language } from "../language.ts";
import allocation from "./examples/allocation.lua?raw";
import loopEntry from "./examples/loop-entry.lua?raw";
import megamorphic from "./examples/megamorphic.lua?raw";
import namedVarargs from "./examples/named-varargs.lua?raw";
import recursion from "./examples/recursion.lua?raw";
import redefinedMethod from "./examples/redefined-method.lua?raw";
import spectralNorm from "./examples/spectral-norm.lua?raw";
import splitting from "./examples/splitting.lua?raw";
import typeChange from "./examples/type-change.lua?raw";

export const lua: Language = {
  id: "lua",
  name: "Lua",
  command: "trufa",
  fileName: "main.lua",
  highlighting: StreamLanguage.define(mode),
  inputPattern: /\bio\.(read|lines|stdin|input)\b/,
  examples: [
    {
      id: "redefined-method",
      title: "A redefined method",
      lesson:
        "`total` is compiled with `Shape:area` inlined, on the bet that nobody replaces that method. Line 23 does. " +
        "The code is thrown away and compiled again, for a call that has now met two methods.",
      source: redefinedMethod,
      subject: "total",
    },
    {
      id: "type-change",
      title: "A type change",
      lesson:
        "The `*` on line 2 has only met integers, so its code handles nothing else. The first float fails a guard: " +
        "the inlined frames are rebuilt for the interpreter, the node learns the new case, and the code is replaced.",
      source: typeChange,
      subject: "sum",
    },
    {
      id: "megamorphic",
      title: "A site goes megamorphic",
      lesson:
        "`.legs` on line 12 remembers each shape of table that it meets. One shape is a single check, and three are a " +
        "short chain. At eight it gives up and looks the key up. Watch the throughput step down.",
      source: megamorphic,
      subject: "count_legs",
      tab: "nodes",
    },
    {
      id: "splitting",
      title: "Splitting",
      lesson:
        "`add` gets integers from one caller and floats from another, which makes its `+` polymorphic. So `measure` " +
        "is given a private copy, a split, that only ever sees floats.",
      source: splitting,
      subject: "measure",
    },
    {
      id: "recursion",
      title: "Recursion",
      lesson:
        "`fib` is inlined into itself until a limit says stop, and the calls at the leaves stay calls. This example " +
        "sets that limit to 2. Change it under Settings, or compare the inliners.",
      source: recursion,
      subject: "fib",
      settings: { maxRecursiveInlining: 2 },
    },
    {
      id: "allocation",
      title: "An allocation removed",
      lesson:
        "`distance` makes three tables, and none outlives it. Once `vector` and `plus` are inlined the compiler can " +
        "see that, and only arithmetic is left. Look for `allocate` in the recorded IR, then in the optimized.",
      source: allocation,
      subject: "distance",
      tab: "ir",
    },
    {
      id: "loop-entry",
      title: "A loop entry",
      lesson:
        "The main function is called once, so it never gets hot. Its loop does: the loop is compiled on its own, and " +
        "entered in the middle of its work. It has a lane of its own.",
      source: loopEntry,
      subject: "main",
    },
    {
      id: "spectral-norm",
      title: "A benchmark: spectral norm",
      lesson:
        "A classic benchmark, written with small functions passed as values. Splitting and inlining flatten them " +
        "into plain loops. Press Compare to see what that is worth.",
      source: spectralNorm,
      subject: "row_times",
    },
  ],
};

export const lua55: Language = {
  ...lua,
  id: "lua-5.5",
  name: "Lua 5.5",
  command: "trufa --lua=5.5",
  examples: [
    {
      id: "named-varargs",
      title: "Named arguments with no table",
      lesson:
        "`numbers` looks like a table, but it is only read, so none is made. Once `largest` is inlined into `score`, " +
        "the compiler knows that `numbers.n` is 3. Look for `allocate` in the IR: there is none.",
      source: namedVarargs,
      subject: "score",
      tab: "ir",
    },
  ],
};
