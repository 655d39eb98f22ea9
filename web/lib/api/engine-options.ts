// Made by scripts/options.js.

/** The runtime's options. */
export interface EngineOptions {
  /** Compile hot code; `--no-jit` only interprets. Default: true. */
  jit?: boolean;
  /** Calls plus loop iterations before a function is compiled. Default: 5000. */
  compilationThreshold?: number;
  /** Calls before a function is compiled. Default: 3. */
  minInvokeThreshold?: number;
  /** Calls before compiling again after an invalidation; doubles each time. Default: 3. */
  invalidationReprofileCount?: number;
  /** Invalidations in all after which a new case no longer invalidates code at once. Default: 8. */
  eagerInvalidations?: number;
  /** After those, the failed guards that code bears for each node of its IR; doubles each time. Default: 1. */
  exitTolerance?: number;
  /** Calls plus loop iterations before compiling after a node is replaced. Default: 10. */
  replaceReprofileCount?: number;
  /** Iterations before a running loop is compiled and entered. Default: 10000. */
  osrThreshold?: number;
  /** When to compile; `timed` leaves functions that heat up slowly interpreted. Default: default. */
  compilationPolicy?: "default" | "timed";
  /** Milliseconds within which the timed policy wants a function to get hot. Default: 100. */
  compilationDecisionTime?: number;
  /** What makes machine code; `direct` needs x86-64 with AVX and BMI2, and otherwise means `cranelift`. Default: direct. */
  codeGenerator?: "direct" | "cranelift";
  /** Keep the program going while code is compiled: on a thread, or in Wasm in short slices. Default: true. */
  backgroundCompilation?: boolean;
  /** In Wasm: the milliseconds that compiling may take of a short call from the host, or 0 for no limit. The npm package sets 0.75. Default: 0. */
  sliceAllowance?: number;
  /** Where compiling takes the program's time: the percentage by which the thresholds rise for each 700 IR nodes compiled after the first 5,600, up to twentyfold. In Wasm the tree inliner's budget shrinks likewise, down to a third. Default: 10. */
  thresholdGrowth?: number;
  /** Compile only names with one of these comma-separated fragments; `~` excludes. */
  compileOnly?: string;
  /** IR nodes beyond which a compilation bails out. Default: 45000. */
  graphMaxNodes?: number;
  /** Exit on an internal compiler error. */
  compilationExceptionsAreFatal?: boolean;
  /** Failed speculations, per function and kind, before it stops speculating. Default: 40. */
  deoptsToDisableSpeculation?: number;
  /** Callees remembered per call. Default: 4. */
  callProfileWidth?: number;
  /** Which inliner decides. Default: tree. */
  inliningPolicy?: "tree" | "greedy" | "graph" | "off";
  /** Tree and greedy inliners: the node budget of a caller with its inlined callees. Default: 400. */
  inliningMaxCallerSize?: number;
  /** Tree inliner: how many times a function may be inlined into itself. Default: 4. */
  maxRecursiveInlining?: number;
  /** Greedy inliner: the largest callee, in nodes. Default: 250. */
  inliningMaxCalleeSize?: number;
  /** Greedy inliner: the lowest frequency of a call worth inlining. Default: 0.3. */
  inliningMinFrequency?: number;
  /** Greedy and graph inliners: the size that is always small enough. Default: 10. */
  inliningTrivialSize?: number;
  /** Greedy inliner: how many copies of a function may nest, the root included. Default: 2. */
  inliningMaxRecursiveDepth?: number;
  /** Greedy inliner: calls plus loop iterations between rounds. Default: 100. */
  inliningReprofileCount?: number;
  /** Give call sites private copies of small callees. Default: true. */
  splitting?: boolean;
  /** Which callees to split; `polymorphism` takes only those with a polymorphic node. Default: polymorphism. */
  splittingPolicy?: "size" | "polymorphism";
  /** The largest callee that is split, in nodes. Default: 100. */
  splittingMaxCalleeSize?: number;
  /** The budget of all splits, as a multiple of the program's size. Default: 0.2. */
  splittingGrowthLimit?: number;
  /** Graph inliner: the order in which calls are taken. Default: control-flow. */
  graphOrder?: "control-flow" | "priority";
  /** Graph inliner: the formula that limits a callee's weight. Default: greedy-size. */
  graphDecision?: "static-size" | "minimum-code-size" | "dynamic-size" | "greedy-size" | "greedy-machine-code" | "weight-based";
  /** Graph inliner: how a callee is weighed. Default: complexity. */
  graphWeight?: "code-size" | "complexity" | "compiled-size";
  /** Graph inliner: the IR size at which it stops. Default: 3000. */
  maxDesiredSize?: number;
  /** Graph inliner: the deepest nesting. Default: 30. */
  maxInlineLevel?: number;
  /** Graph inliner: how many times a callee may already be on the call chain. Default: 1. */
  graphMaxRecursiveInlining?: number;
  /** Graph inliner: the base limit of the static, minimum and dynamic formulas. Default: 35. */
  maxInlineSize?: number;
  /** Graph inliner: the base limit of the greedy formulas. Default: 100. */
  maxGreedyInlineSize?: number;
  /** Graph inliner: the most bytes of code a compiled callee may have; negative for any. Default: 2200. */
  smallCompiledCodeSize?: number;
  /** Graph inliner: what each argument and result adds to the `greedy-size` limit. Default: 10. */
  bonusPerTransferredValue?: number;
  /** Graph inliner: the factor applied to limits at each level of nesting. Default: 1. */
  nestedSizeRatio?: number;
  /** Graph inliner: the call frequency beyond which limits stop growing linearly. Default: 1. */
  probabilityCap?: number;
  /** Graph inliner: the divisor of a preferred call's weight. Default: 2. */
  preferredCallBoost?: number;
  /** Graph inliner: the `weight-based` limit before its size penalty. Default: 1.25. */
  maxInlineWeight?: number;
  /** Graph inliner: the factor of the `weight-based` size penalty. Default: 1. */
  sizePenalty?: number;
  /** Graph inliner: the base of the `weight-based` size penalty. Default: 20. */
  sizePenaltyExp?: number;
  /** Inline behind a guard where a call has seen one callee. Default: true. */
  inlineMonomorphicCalls?: boolean;
  /** Inline behind a switch where a call has seen a few callees. Default: true. */
  inlinePolymorphicCalls?: boolean;
  /** Inline the remembered callees of a call that has seen more, with a fallback call. */
  inlineMegamorphicCalls?: boolean;
  /** Log compilations and invalidations. */
  traceCompilation?: boolean;
  /** Log those, and the compilation queue. */
  traceCompilationDetails?: boolean;
  /** Log polymorphic and megamorphic nodes after each compilation. */
  tracePolymorphism?: boolean;
  /** Log inlining decisions. */
  traceInlining?: boolean;
  /** Log the calls that the greedy inliner leaves. */
  traceInliningDetails?: boolean;
  /** Log automatic splits. */
  traceSplitting?: boolean;
  /** Log the compilations that the timed policy defers. */
  traceTiming?: boolean;
  /** Count all calls that are not inlined, and log a table at exit. */
  callTargetProfiling?: boolean;
  /** Log the IR before and after optimization, and the emitted code. */
  printIr?: boolean;
  /** Report at exit, in plain words, what was compiled and what got in the way. */
  explain?: boolean;
  /** Sample where the time goes, and log a table at exit. */
  profile?: boolean;
  /** Sample where the time goes, and write the stacks to this file, folded for a flame graph. */
  profileFile?: string;
  /** Write the names of compiled code to `/tmp/perf-PID.map`, for Linux's `perf`. */
  perfMap?: boolean;
  /** Report the engine's totals at exit. */
  stats?: boolean;
  /** Write every event to this file, as JSON lines. */
  events?: string;
  /** Add the listings of `print-ir` to the events, without logging them. */
  eventListings?: boolean;
  /** Make rare events common; all but `gc` also compile early and synchronously. Default: off. */
  stress?: "off" | "compile" | "deopt" | "gc" | "gc-compile";
  /** The seed that replays a stress run. Default: 1. */
  stressSeed?: number;
}
