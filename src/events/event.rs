//! The events and their fields.

use std::fmt;
use std::time::Duration;

use super::{NodeInfo, Position, Samples, Size, TargetInfo};
use crate::base::Cost;
use crate::inlining::Refusal;
use crate::inlining::graph::{Acceptance, Shape};

/// Something that happened to a call target.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// When, on the engine's clock.
    pub time: Duration,
    /// To whom. For inlining and polymorphism this is the target being compiled; for a split, the copy.
    pub target: TargetInfo,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] reports. A lone [`Size`] is the target's, with what is inlined into it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// The target runs for the first time. For a loop, it has begun to count its iterations.
    FirstRun,
    /// The target is running, and the engine has done this much work: loop iterations, and calls
    /// that were not inlined.
    Progress(u64),
    /// The target's own nodes in evaluation order, when it is queued and before its summary.
    Nodes(Vec<NodeState>),
    /// A compilation was submitted.
    Queued(Size, Counters),
    /// The compiler took it.
    Started(Size, Counters),
    /// It was cancelled.
    Unqueued(Cause),
    /// It succeeded.
    Done(Compilation),
    /// It failed.
    #[non_exhaustive]
    Failed {
        /// In a few words.
        reason: String,
        /// The details of an internal error. A bailout has none.
        diagnostics: Option<String>,
        /// Whether it is tried again without inlining. If not, the target is disabled.
        will_retry: bool,
    },
    /// The target's code was dropped.
    Invalidated(Cause),
    /// The timed policy put a compilation off.
    #[non_exhaustive]
    Deferred {
        /// How long the target took to get hot.
        timespan: Duration,
        /// How long it was allowed.
        limit: Duration,
    },
    /// A decision tree follows, whichever inliner made it.
    InlineStart(Size, Counters),
    /// One decision of that tree. They come in pre-order.
    InlineDecision(InlineDecision),
    /// The decision tree is complete.
    InlineDone(Size, Counters),
    /// A greedy round inlined a site.
    GreedyInlined(GreedySite),
    /// A greedy round inlined nothing, though sites remain. They follow.
    #[non_exhaustive]
    GreedyStopped {
        /// How many.
        remaining: u32,
        /// Whether the caller has reached its size limit.
        is_full: bool,
    },
    /// A site that the greedy inliner left.
    GreedyRemaining(GreedySite),
    /// The graph inliner judged a call.
    GraphVerdict(GraphVerdict),
    /// A site got a private copy of its callee.
    #[non_exhaustive]
    Split {
        /// The id of the target that was copied.
        origin: u32,
        /// That target's size.
        size: Size,
        /// Counts the engine's automatic splits, from 1.
        number: u32,
        /// The call.
        site: Position,
    },
    /// A compilation holds a node with several specializations, or one that gave up specializing.
    #[non_exhaustive]
    Polymorphism {
        /// The node.
        node: NodeInfo,
        /// Whether it gave up.
        is_megamorphic: bool,
        /// How many inlined calls enclose it.
        level: u32,
    },
    /// Compiled code handed its frames back to the interpreter.
    Exit(Exit),
    /// A compilation's IR or code, as lines of text.
    Listing(Listing),
    /// The target's totals, when it is freed or the engine ends.
    Summary(Summary),
    /// What the profiler has seen since its last event. The target is one of those functions.
    Samples(Samples),
}

/// A class of events that someone may want.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// `FirstRun` and `Progress`.
    Activity,
    /// `Nodes`.
    Nodes,
    /// `Done` and `Invalidated`.
    Compilation,
    /// `Queued`, `Started` and `Unqueued`.
    Queue,
    /// `Failed`, which is always wanted.
    Failure,
    /// `Deferred`.
    Timing,
    /// `InlineStart`, `InlineDecision` and `InlineDone`.
    DecisionTree,
    /// `GreedyInlined` and `GraphVerdict`.
    Inlining,
    /// `GreedyStopped` and `GreedyRemaining`.
    InliningDetails,
    /// `Split`.
    Splitting,
    /// `Polymorphism`.
    Polymorphism,
    /// `Exit`.
    Exit,
    /// `Listing`, which is wanted only under `print-ir` or `event-listings`.
    Listing,
    /// `Summary`.
    Summary,
    /// `Samples`, which come only while the profiler is on.
    Samples,
}

impl EventKind {
    /// The event's name in the text log and in JSON.
    pub fn keyword(&self) -> &'static str {
        self.classify().0
    }

    /// The class that it belongs to.
    pub fn topic(&self) -> Topic {
        self.classify().1
    }

    fn classify(&self) -> (&'static str, Topic) {
        match self {
            Self::FirstRun => ("first run", Topic::Activity),
            Self::Progress(_) => ("progress", Topic::Activity),
            Self::Nodes(_) => ("nodes", Topic::Nodes),
            Self::Queued(..) => ("opt queued", Topic::Queue),
            Self::Started(..) => ("opt start", Topic::Queue),
            Self::Unqueued(_) => ("opt unqueued", Topic::Queue),
            Self::Done(_) => ("opt done", Topic::Compilation),
            Self::Failed { .. } => ("opt fail", Topic::Failure),
            Self::Invalidated(_) => ("opt invalidated", Topic::Compilation),
            Self::Deferred { .. } => ("opt deferred", Topic::Timing),
            Self::InlineStart(..) => ("inline start", Topic::DecisionTree),
            Self::InlineDecision(it) if it.refusal.is_none() => ("inline success", Topic::DecisionTree),
            Self::InlineDecision(_) => ("inline failed", Topic::DecisionTree),
            Self::InlineDone(..) => ("inline done", Topic::DecisionTree),
            Self::GreedyInlined(_) => ("inlined", Topic::Inlining),
            Self::GreedyStopped { .. } => ("inlining stopped", Topic::InliningDetails),
            Self::GreedyRemaining(_) => ("remaining", Topic::InliningDetails),
            Self::GraphVerdict(it) if it.result.is_ok() => ("inlining", Topic::Inlining),
            Self::GraphVerdict(_) => ("not inlining", Topic::Inlining),
            Self::Split { .. } => ("split", Topic::Splitting),
            Self::Polymorphism { is_megamorphic: false, .. } => ("polymorphic", Topic::Polymorphism),
            Self::Polymorphism { .. } => ("megamorphic", Topic::Polymorphism),
            Self::Exit(_) => ("exit", Topic::Exit),
            Self::Listing(..) => ("listing", Topic::Listing),
            Self::Summary(_) => ("summary", Topic::Summary),
            Self::Samples(_) => ("samples", Topic::Samples),
        }
    }
}

pub(super) fn stop_reason(is_full: bool) -> &'static str {
    if is_full { "caller size limit" } else { "no site qualifies" }
}

/// Why code was invalidated or a compilation cancelled. It displays as the log's `Reason`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// A node of the target, or of a callee inlined into it, specialized again.
    #[non_exhaustive]
    NodeReplaced {
        /// The node's class before.
        old_class: String,
        /// The node, with its new class.
        node: NodeInfo,
        /// What it met, such as `float operand`.
        reason: String,
    },
    /// Something that the code took for constant was written.
    #[non_exhaustive]
    AssumptionBroken {
        /// What, such as the field `Shape.area`.
        written: String,
        /// The write, unless the host made it.
        position: Option<Position>,
    },
    /// A guard failed.
    #[non_exhaustive]
    SpeculationFailed {
        /// The exit's reason.
        reason: String,
        /// The guard's node.
        position: Position,
    },
    /// An object that the code relied on was collected.
    ObjectCollected,
}

impl Cause {
    /// The source line at fault.
    pub fn position(&self) -> Option<&Position> {
        match self {
            Self::NodeReplaced { node, .. } => Some(&node.position),
            Self::AssumptionBroken { position, .. } => position.as_ref(),
            Self::SpeculationFailed { position, .. } => Some(position),
            Self::ObjectCollected => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NodeReplaced { reason, .. } => f.write_str(reason),
            Self::AssumptionBroken { written, position: Some(at) } => write!(f, "{written} written at {at}"),
            Self::AssumptionBroken { written, position: None } => write!(f, "{written} written by the host"),
            Self::SpeculationFailed { reason, position } => write!(f, "{reason} at {position}"),
            Self::ObjectCollected => f.write_str("object collected"),
        }
    }
}

/// A finished compilation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Compilation {
    /// The target with what is inlined into it.
    pub size: Size,
    /// Spent building the graph.
    pub graph_time: Duration,
    /// Spent generating code.
    pub code_time: Duration,
    /// Calls that were inlined.
    pub inlined_calls: u32,
    /// Direct calls that were not.
    pub dispatched_calls: u32,
    /// IR nodes after graph building.
    pub graph_nodes: u32,
    /// IR nodes after lowering.
    pub lowered_nodes: u32,
    /// Bytes of code.
    pub code_size: u32,
    /// The lines whose allocations were all removed. Only a listener and the events file are told.
    pub removed_allocations: Vec<Position>,
}

/// A node of a target's tree, and how far it has specialized.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeState {
    /// Its kind, class and line.
    pub node: NodeInfo,
    /// The parts of its class after its kind, such as `Int` and `Float`.
    pub specializations: Vec<String>,
    /// What they cost.
    pub cost: Cost,
    /// The index of the node that consumes its result.
    pub parent: Option<u32>,
}

/// One [`Decision`](crate::inlining::Decision), whose methods define these fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InlineDecision {
    /// The site's target.
    pub callee: TargetInfo,
    /// The call.
    pub site: Position,
    /// 1 for the compiled target's own sites.
    pub level: u32,
    /// The callee's own nodes.
    pub size: u32,
    /// The callee with what is inlined into it.
    pub deep_size: Size,
    /// Calls per call of the site's function.
    pub frequency: f64,
    /// Frequency per node.
    pub score: f64,
    /// Its place among its siblings in the order of selection.
    pub index: u32,
    /// Whether the language asked for inlining.
    pub is_forced: bool,
    /// How many sites are known to call the callee.
    pub known_sites: u32,
    /// Why it stays a call.
    pub refusal: Option<Refusal>,
    /// Whether the refusal repeats an earlier site's.
    pub is_cached: bool,
}

impl InlineDecision {
    /// The refusal as the logs word it.
    pub fn reason(&self) -> Option<String> {
        self.refusal.map(|refusal| format!("{refusal}{}", if self.is_cached { " (cached)" } else { "" }))
    }
}

/// A site as a greedy round saw it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GreedySite {
    /// The site's target.
    pub callee: TargetInfo,
    /// The call.
    pub site: Position,
    /// 1 for the caller's own sites.
    pub level: u32,
    /// The callee's size.
    pub size: u32,
    /// The caller's size, copies included.
    pub caller_size: u32,
    /// The site's calls within the window.
    pub calls: u32,
    /// The caller's work within the window.
    pub window: u32,
    /// Frequency per node of the callee.
    pub metric: f64,
    /// Why the site does not qualify.
    pub refusal: Option<Refusal>,
}

/// The graph inliner's verdict on a call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GraphVerdict {
    /// The calls that lead to this one, outermost first, and then itself.
    pub chain: Vec<Frame>,
    /// Its shape, unless it has no known callee.
    pub shape: Option<Shape>,
    /// Its known callees.
    pub callees: Vec<TargetInfo>,
    /// Its expected executions per entry to the compiled target.
    pub probability: f64,
    /// Why it is inlined, or why not.
    pub result: Result<Acceptance, Refusal>,
}

impl GraphVerdict {
    /// The result as the logs word it.
    pub fn reason(&self) -> String {
        self.result.map_or_else(|refusal| refusal.to_string(), |acceptance| acceptance.to_string())
    }
}

/// A place within a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// The line that it has reached.
    pub position: Position,
}

/// An exit from compiled code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exit {
    /// The exit's named reason.
    pub reason: String,
    /// The node at which the interpreter resumes.
    pub position: Position,
    /// What the code had bet on, if the exit is a failed speculation.
    pub guard: Option<String>,
    /// The value that failed the guard, if the language can tell.
    pub value: Option<String>,
    /// The rebuilt frames, outermost first.
    pub frames: Vec<Frame>,
    /// Whether the code is dropped for it.
    pub invalidates: bool,
}

/// A language's account of a failed guard, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedGuard {
    /// What the node's specializations take, if the language can say it better than the node's class.
    pub expected: Option<String>,
    /// What the node met.
    pub value: String,
}

impl FailedGuard {
    /// An account with these fields.
    pub fn new(expected: Option<String>, value: String) -> Self {
        Self { expected, value }
    }
}

/// A compilation's IR or code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// Which.
    pub stage: Stage,
    /// Rows of text.
    pub text: String,
    /// Runs of rows that come from one source line, or from none, each by its first row from 0.
    pub sources: Vec<(u32, Option<Position>)>,
}

impl Listing {
    pub(crate) fn new(stage: Stage, text: String) -> Self {
        Self { stage, text, sources: Vec::new() }
    }

    /// Ascribes the rows from this one on.
    pub(crate) fn ascribe(&mut self, row: u32, source: Option<&Position>) {
        while self.sources.pop_if(|run| run.0 >= row).is_some() {}
        if self.sources.last().and_then(|run| run.1.as_ref()) != source {
            self.sources.push((row, source.cloned()));
        }
    }
}

/// What a listing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The IR as recorded.
    Recorded,
    /// The IR after optimization.
    Optimized,
    /// The back end's output.
    Code,
}

impl Stage {
    /// The word in logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::Optimized => "optimized",
            Self::Code => "code",
        }
    }
}

/// A target's totals. Whether it has code is in the event's [`TargetInfo`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Calls that were not inlined. Compiled ones count only under `call-target-profiling`.
    pub calls: u64,
    /// Its sites that are inlined, nested ones included.
    pub inlined_sites: u32,
    /// Its sites that are not.
    pub dispatched_sites: u32,
    /// Its size with what is inlined into it.
    pub nodes: u32,
    /// Its profile.
    pub counters: Counters,
    /// Whether compiling it has been given up.
    pub is_disabled: bool,
}

/// A profile's numbers at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Interpreted calls.
    pub calls: u32,
    /// The calls at which the target may be compiled.
    pub call_threshold: u32,
    /// Interpreted calls plus loop iterations.
    pub work: u32,
    /// The work at which the target may be compiled.
    pub work_threshold: u32,
    /// How often its code was invalidated.
    pub invalidations: u32,
    /// How often one of its nodes was replaced.
    pub replacements: u32,
}
