import type { Language } from "../language.ts";
import overflow from "./examples/overflow.mini?raw";
import redefinedFunction from "./examples/redefined-function.mini?raw";
import shapes from "./examples/shapes.mini?raw";
import { highlighting } from "./highlighting.ts";

export const mini: Language = {
  id: "mini",
  name: "Mini",
  command: "mini",
  fileName: "main.mini",
  highlighting,
  examples: [
    {
      id: "overflow",
      title: "An overflow",
      lesson:
        "The `*` on line 2 is compiled for `Int`: one multiplication and a check. 21! overflows 64 bits and fails " +
        "that check, so the node learns `Big`, and the code of `factorial` is replaced.",
      source: overflow,
      subject: "factorial",
    },
    {
      id: "redefined-function",
      title: "A redefined function",
      lesson:
        "`total` is compiled with `price` inlined, and never checks what that name stands for. Line 19 defines it " +
        "anew, so the code is thrown away and compiled again, for a call that has now met two functions.",
      source: redefinedFunction,
      subject: "total",
    },
    {
      id: "shapes",
      title: "Objects and shapes",
      lesson:
        "Every `point` has the same shape, so `.x` is one check and one load. With the calls inlined, no object " +
        "outlives `distance`, and none is made. Look for `allocate` in the recorded IR, then in the optimized.",
      source: shapes,
      subject: "distance",
      tab: "ir",
    },
  ],
};
