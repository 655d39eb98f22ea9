//! The engine's options.
//!
//! One definition yields the Rust fields, the command-line flags, the JavaScript keys, `--help` and the
//! listing from which documentation and types are generated. No option changes a guest program's results.

mod parse;
#[cfg(test)]
mod tests;

use parse::Setting;
pub use parse::{OptionError, OptionInfo, OptionKind};

/// Low enough that short tests compile, high enough that nodes have specialized first.
const STRESS_THRESHOLD: u32 = 10;
/// Outdated code then runs a few times, and is still replaced within a short test.
const STRESS_EXIT_TOLERANCE: f64 = 0.02;

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$choice_doc:meta])* $choice:ident = $text:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$choice_doc])* $choice,)+
        }

        impl $name {
            const NAMES: &[&str] = &[$($text),+];

            /// The choice as it is spelled on a command line.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl Setting for $name {
            fn kind(&self, _: (f64, f64)) -> OptionKind {
                OptionKind::Choice(Self::NAMES)
            }

            fn text(&self) -> Option<String> {
                Some(self.name().to_owned())
            }

            fn assign(&mut self, text: &str, _: (f64, f64)) -> Option<()> {
                *self = [$(Self::$choice),+][Self::NAMES.iter().position(|name| *name == text)?];
                Some(())
            }
        }
    )+};
}

choices! {
    /// When a call target is compiled.
    CompilationPolicy {
        /// Once its counters reach their thresholds.
        Default = "default",
        /// Only if the counters got there quickly.
        Timed = "timed",
    }
    /// Which inliner decides.
    InliningPolicy {
        /// Explores the call tree afresh for each compilation.
        Tree = "tree",
        /// Copies one callee at a time into its caller, profiling again in between.
        Greedy = "greedy",
        /// Judges the calls that remain in the optimized IR.
        Graph = "graph",
        /// Inlines nothing.
        Off = "off",
    }
    /// Which callees are worth a private copy.
    SplittingPolicy {
        /// Small ones that make at most one call, or hold a polymorphic or megamorphic node.
        Size = "size",
        /// Only small ones that hold a polymorphic or megamorphic node.
        Polymorphism = "polymorphism",
    }
    /// The order in which the graph inliner takes calls.
    GraphOrder {
        /// Execution order, newly exposed calls first.
        ControlFlow = "control-flow",
        /// Lowest weight first.
        Priority = "priority",
    }
    /// How the graph inliner limits a callee's weight.
    GraphDecision {
        /// A fixed limit.
        StaticSize = "static-size",
        /// A fixed limit, scaled down for unlikely calls.
        MinimumCodeSize = "minimum-code-size",
        /// A limit that grows with the call's frequency.
        DynamicSize = "dynamic-size",
        /// A generous limit with a bonus for each value passed, scaled down for unlikely calls.
        GreedySize = "greedy-size",
        /// A generous limit, scaled down for unlikely calls.
        GreedyMachineCode = "greedy-machine-code",
        /// A limit that shrinks as the graph grows.
        WeightBased = "weight-based",
    }
    /// How the graph inliner weighs a callee.
    GraphWeight {
        /// All of its nodes.
        CodeSize = "code-size",
        /// Its specialized nodes.
        Complexity = "complexity",
        /// The bytes of its compiled code, estimated if it has none.
        CompiledSize = "compiled-size",
    }
    /// What turns optimized IR into machine code.
    CodeGenerator {
        /// Trufa's own, for x86-64. Other processors get Cranelift.
        Direct = "direct",
        /// Cranelift, which takes far longer.
        Cranelift = "cranelift",
    }
    /// A mode that makes rare events common, for testing.
    Stress {
        /// Normal operation.
        Off = "off",
        /// Compiles early and synchronously.
        Compile = "compile",
        /// As `Compile`, with seeded exits that do not invalidate.
        Deopt = "deopt",
        /// Collects garbage at seeded moments.
        Gc = "gc",
        /// Both `Gc` and `Compile`, so that collections meet compiled frames.
        GcCompile = "gc-compile",
    }
}

macro_rules! range {
    () => {
        (0.0, f64::INFINITY)
    };
    ($min:literal) => {
        ($min as f64, f64::INFINITY)
    };
    ($min:literal $max:literal) => {
        ($min as f64, $max as f64)
    };
}

macro_rules! options {
    ($(#[doc = $doc:literal] $field:ident: $type:ty = $default:expr $(, from $min:literal $(to $max:literal)?)?;)+) => {
        /// Everything that tunes or traces the optimizing runtime.
        ///
        /// Assign the fields directly, or by name with [`Options::set`], which also checks ranges.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Options {
            $(#[doc = $doc] pub $field: $type,)+
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        const DEFINITIONS: &[Definition] = &[$(Definition {
            field: stringify!($field),
            range: range!($($min $($max)?)?),
        }),+];

        /// Apart from the definitions, so that an engine that lists no options links none of this text.
        const DESCRIPTIONS: &[&str] = &[$($doc.trim_ascii()),+];

        impl Options {
            /// The fields, in the order of `DEFINITIONS`.
            fn settings(&mut self) -> [&mut dyn Setting; DEFINITIONS.len()] {
                [$(&mut self.$field),+]
            }
        }
    };
}

struct Definition {
    field: &'static str,
    /// The bounds of a number, inclusive. Its type may narrow them.
    range: (f64, f64),
}

options! {
    /// Compile hot code; `--no-jit` only interprets.
    jit: bool = true;
    /// Calls plus loop iterations before a function is compiled.
    compilation_threshold: u32 = 5000;
    /// Calls before a function is compiled.
    min_invoke_threshold: u32 = 3;
    /// Calls before compiling again after an invalidation; doubles each time.
    invalidation_reprofile_count: u32 = 3;
    /// Invalidations in all after which a new case no longer invalidates code at once.
    eager_invalidations: u32 = 8;
    /// After those, the failed guards that code bears for each node of its IR; doubles each time.
    exit_tolerance: f64 = 1.0;
    /// Calls plus loop iterations before compiling after a node is replaced.
    replace_reprofile_count: u32 = 10;
    /// Iterations before a running loop is compiled and entered.
    osr_threshold: u32 = 10_000;
    /// When to compile; `timed` leaves functions that heat up slowly interpreted.
    compilation_policy: CompilationPolicy = CompilationPolicy::Default;
    /// Milliseconds within which the timed policy wants a function to get hot.
    compilation_decision_time: u32 = 100;
    /// What makes machine code; `direct` needs x86-64 with AVX and BMI2, and otherwise means `cranelift`.
    code_generator: CodeGenerator = CodeGenerator::Direct;
    /// Keep the program going while code is compiled: on a thread, or in Wasm in short slices.
    background_compilation: bool = true;
    /// In Wasm: the milliseconds that compiling may take of a short call from the host, or 0 for no limit. The npm package sets 0.75.
    slice_allowance: f64 = 0.0;
    /// Where compiling takes the program's time: the percentage by which the thresholds rise for each 700 IR nodes compiled after the first 5,600, up to twentyfold. In Wasm the tree inliner's budget shrinks likewise, down to a third.
    threshold_growth: u32 = 10;
    /// Compile only names with one of these comma-separated fragments; `~` excludes.
    compile_only: Option<String> = None;
    /// IR nodes beyond which a compilation bails out.
    graph_max_nodes: u32 = 45_000, from 1;
    /// Exit on an internal compiler error.
    compilation_exceptions_are_fatal: bool = false;
    /// Failed speculations, per function and kind, before it stops speculating.
    deopts_to_disable_speculation: u32 = 40;
    /// Callees remembered per call.
    call_profile_width: u32 = 4, from 1 to 16;

    /// Which inliner decides.
    inlining_policy: InliningPolicy = InliningPolicy::Tree;
    /// Tree and greedy inliners: the node budget of a caller with its inlined callees.
    inlining_max_caller_size: u32 = 400;
    /// Tree inliner: how many times a function may be inlined into itself.
    max_recursive_inlining: u32 = 4;
    /// Greedy inliner: the largest callee, in nodes.
    inlining_max_callee_size: u32 = 250;
    /// Greedy inliner: the lowest frequency of a call worth inlining.
    inlining_min_frequency: f64 = 0.3;
    /// Greedy and graph inliners: the size that is always small enough.
    inlining_trivial_size: u32 = 10;
    /// Greedy inliner: how many copies of a function may nest, the root included.
    inlining_max_recursive_depth: u32 = 2;
    /// Greedy inliner: calls plus loop iterations between rounds.
    inlining_reprofile_count: u32 = 100;

    /// Give call sites private copies of small callees.
    splitting: bool = true;
    /// Which callees to split; `polymorphism` takes only those with a polymorphic node.
    splitting_policy: SplittingPolicy = SplittingPolicy::Polymorphism;
    /// The largest callee that is split, in nodes.
    splitting_max_callee_size: u32 = 100;
    /// The budget of all splits, as a multiple of the program's size.
    splitting_growth_limit: f64 = 0.2;

    /// Graph inliner: the order in which calls are taken.
    graph_order: GraphOrder = GraphOrder::ControlFlow;
    /// Graph inliner: the formula that limits a callee's weight.
    graph_decision: GraphDecision = GraphDecision::GreedySize;
    /// Graph inliner: how a callee is weighed.
    graph_weight: GraphWeight = GraphWeight::Complexity;
    /// Graph inliner: the IR size at which it stops.
    max_desired_size: u32 = 3000, from 1;
    /// Graph inliner: the deepest nesting.
    max_inline_level: u32 = 30, from 0 to 100;
    /// Graph inliner: how many times a callee may already be on the call chain.
    graph_max_recursive_inlining: u32 = 1;
    /// Graph inliner: the base limit of the static, minimum and dynamic formulas.
    max_inline_size: u32 = 35;
    /// Graph inliner: the base limit of the greedy formulas.
    max_greedy_inline_size: u32 = 100, from 1;
    /// Graph inliner: the most bytes of code a compiled callee may have; negative for any.
    small_compiled_code_size: i32 = 2200, from -2147483648;
    /// Graph inliner: what each argument and result adds to the `greedy-size` limit.
    bonus_per_transferred_value: f64 = 10.0;
    /// Graph inliner: the factor applied to limits at each level of nesting.
    nested_size_ratio: f64 = 1.0;
    /// Graph inliner: the call frequency beyond which limits stop growing linearly.
    probability_cap: f64 = 1.0;
    /// Graph inliner: the divisor of a preferred call's weight.
    preferred_call_boost: f64 = 2.0, from 1;
    /// Graph inliner: the `weight-based` limit before its size penalty.
    max_inline_weight: f64 = 1.25;
    /// Graph inliner: the factor of the `weight-based` size penalty.
    size_penalty: f64 = 1.0;
    /// Graph inliner: the base of the `weight-based` size penalty.
    size_penalty_exp: f64 = 20.0, from 1;
    /// Inline behind a guard where a call has seen one callee.
    inline_monomorphic_calls: bool = true;
    /// Inline behind a switch where a call has seen a few callees.
    inline_polymorphic_calls: bool = true;
    /// Inline the remembered callees of a call that has seen more, with a fallback call.
    inline_megamorphic_calls: bool = false;

    /// Log compilations and invalidations.
    trace_compilation: bool = false;
    /// Log those, and the compilation queue.
    trace_compilation_details: bool = false;
    /// Log polymorphic and megamorphic nodes after each compilation.
    trace_polymorphism: bool = false;
    /// Log inlining decisions.
    trace_inlining: bool = false;
    /// Log the calls that the greedy inliner leaves.
    trace_inlining_details: bool = false;
    /// Log automatic splits.
    trace_splitting: bool = false;
    /// Log the compilations that the timed policy defers.
    trace_timing: bool = false;
    /// Count all calls that are not inlined, and log a table at exit.
    call_target_profiling: bool = false;
    /// Log the IR before and after optimization, and the emitted code.
    print_ir: bool = false;
    /// Report at exit, in plain words, what was compiled and what got in the way.
    explain: bool = false;
    /// Sample where the time goes, and log a table at exit.
    profile: bool = false;
    /// Sample where the time goes, and write the stacks to this file, folded for a flame graph.
    profile_file: Option<String> = None;
    /// Write the names of compiled code to `/tmp/perf-PID.map`, for Linux's `perf`.
    perf_map: bool = false;
    /// Report the engine's totals at exit.
    stats: bool = false;
    /// Write every event to this file, as JSON lines.
    events: Option<String> = None;
    /// Add the listings of `print-ir` to the events, without logging them.
    event_listings: bool = false;

    /// Make rare events common; all but `gc` also compile early and synchronously.
    stress: Stress = Stress::Off;
    /// The seed that replays a stress run.
    stress_seed: u32 = 1;
}

impl Options {
    /// The values that the worked examples of the policies assume, where the defaults have been tuned since.
    #[cfg(test)]
    pub(crate) fn untuned() -> Self {
        Options {
            compilation_threshold: 1000,
            osr_threshold: 100_000,
            inlining_max_caller_size: 2250,
            splitting_policy: SplittingPolicy::Size,
            splitting_growth_limit: 1.5,
            ..Options::default()
        }
    }

    /// Selects a stress mode, along with the thresholds that it implies. Later changes override those.
    pub fn set_stress(&mut self, stress: Stress) {
        self.stress = stress;
        if matches!(stress, Stress::Compile | Stress::Deopt | Stress::GcCompile) {
            self.background_compilation = false;
            self.threshold_growth = 0;
            self.exit_tolerance = STRESS_EXIT_TOLERANCE;
            self.compilation_threshold = STRESS_THRESHOLD;
            self.osr_threshold = STRESS_THRESHOLD;
        }
    }

    /// Whether `compile_only` lets the target of this name be compiled.
    ///
    /// The name must contain no excluded fragment and, if any fragments are included, one of those.
    pub fn allows_compiling(&self, name: &str) -> bool {
        let mut included = None;
        for fragment in self.compile_only.as_deref().unwrap_or("").split(',').map(str::trim_ascii) {
            match fragment.strip_prefix('~') {
                Some(excluded) if !excluded.is_empty() && name.contains(excluded) => return false,
                None if !fragment.is_empty() && included != Some(true) => {
                    included = Some(name.contains(fragment))
                }
                _ => {}
            }
        }
        included.unwrap_or(true)
    }
}
