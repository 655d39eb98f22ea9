//! The report that `explain` writes at exit, for a guest programmer who asks why a program is slow.
//!
//! It follows a fixed number of functions, with a fixed number of notes of each kind.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::text::{PREFIX, printable};
use super::{Cause, Event, EventKind, TargetInfo, Tier, Topic};
use crate::inlining::{Refusal, ranking};
use crate::options::Options;

/// Past this many, a newcomer displaces the function with the least to report.
const MAX_FUNCTIONS: usize = 256;
/// The report is meant to be read whole.
const MAX_REPORTED: usize = 20;
const MAX_NOTES: usize = 6;
/// These exits are how compiled code is meant to work, and no change to the program is called for.
const ROUTINE_EXITS: [&str; 3] = ["loop end", "poll", "reentry"];

pub(super) struct Explanation {
    functions: Vec<Function>,
    has_forgotten: bool,
    is_jit_on: bool,
    /// The calls and iterations from which a function that was never compiled is worth a word.
    hot_work: u32,
    /// The profiler's samples by the id of the function or loop, and by tier.
    samples: FxHashMap<u32, u32>,
    tiers: [u32; Tier::ALL.len()],
}

struct Function {
    target: TargetInfo,
    state: State,
    compilations: u32,
    invalidations: u32,
    /// Its interpreted calls and iterations.
    work: u32,
    // These three describe the latest compilation; the others, the whole run.
    inlined: Notes,
    refused: Notes,
    megamorphic: Notes,
    causes: Notes,
    exits: Notes,
}

enum State {
    NeverQueued,
    Deferred,
    Queued,
    Compiled,
    Dropped,
    Failed(String),
}

/// Distinct sentences, with how often each came up.
#[derive(Default)]
struct Notes {
    notes: Vec<(String, u32)>,
    others: u32,
}

impl Notes {
    fn add(&mut self, note: String) {
        if let Some((_, count)) = self.notes.iter_mut().find(|(known, _)| *known == note) {
            *count = count.saturating_add(1);
        } else if self.notes.len() < MAX_NOTES {
            self.notes.push((note, 1));
        } else if let Some(single) = self.notes.iter_mut().rfind(|(_, count)| *count == 1) {
            // Early one-off notes must not crowd out one that keeps recurring.
            single.0 = note;
            self.others = self.others.saturating_add(1);
        } else {
            self.others = self.others.saturating_add(1);
        }
    }

    fn write(&self, report: &mut Report, heading: &str, shows_counts: bool) {
        for at in ranking(self.notes.iter().map(|&(_, count)| count.into())) {
            let (note, count) = &self.notes[at];
            let count = if shows_counts { format!(" {}", times(*count)) } else { String::new() };
            report.say(format!("  {heading}{count}: {note}"));
        }
        if self.others > 0 {
            report.say(format!("  {heading}: {} more, not listed", self.others));
        }
    }
}

struct Report<'a>(&'a mut Vec<String>);

impl Report<'_> {
    fn say(&mut self, text: String) {
        self.0.push(format!("{PREFIX}{}", printable(&text)));
    }
}

impl Explanation {
    pub const TOPICS: [Topic; 8] = [
        Topic::Samples,
        Topic::Compilation,
        Topic::Queue,
        Topic::Timing,
        Topic::DecisionTree,
        Topic::Polymorphism,
        Topic::Exit,
        Topic::Summary,
    ];

    pub fn new(options: &Options) -> Self {
        let (is_jit_on, hot_work) = (options.jit, options.compilation_threshold.max(1));
        Self {
            functions: Vec::new(),
            has_forgotten: false,
            is_jit_on,
            hot_work,
            samples: Default::default(),
            tiers: Default::default(),
        }
    }

    pub fn observe(&mut self, Event { target, kind, .. }: &Event) {
        if let EventKind::Samples(samples) = kind {
            for stack in &samples.stacks {
                *self.samples.entry(stack.unit).or_default() += stack.count();
                self.tiers[stack.tier as usize] += stack.count();
            }
            return;
        }
        let known = self.functions.iter().position(|function| function.target.id == target.id);
        let is_hot = match kind {
            EventKind::Summary(summary) => summary.counters.work >= self.hot_work,
            _ => matches!(
                kind.topic(),
                Topic::Compilation | Topic::Queue | Topic::Failure | Topic::Timing | Topic::DecisionTree
            ),
        };
        if let Some(at) = known.or_else(|| is_hot.then(|| self.admit(target))) {
            self.functions[at].observe(kind);
        }
    }

    fn samples_of(&self, function: &Function) -> u32 {
        self.samples.get(&function.target.id).copied().unwrap_or(0)
    }

    /// By time, and among those that the profiler has not told apart, by their signs of trouble.
    fn importance(&self, function: &Function) -> f64 {
        const INTEREST_PER_SAMPLE: f64 = 1e6;
        f64::from(self.samples_of(function)) * INTEREST_PER_SAMPLE + function.interest()
    }

    fn admit(&mut self, target: &TargetInfo) -> usize {
        if self.functions.len() == MAX_FUNCTIONS
            && let Some(dullest) =
                ranking(self.functions.iter().map(|function| self.importance(function))).last()
        {
            self.functions.remove(dullest);
            self.has_forgotten = true;
        }
        self.functions.push(Function {
            target: target.clone(),
            state: State::NeverQueued,
            compilations: 0,
            invalidations: 0,
            work: 0,
            inlined: Notes::default(),
            refused: Notes::default(),
            megamorphic: Notes::default(),
            causes: Notes::default(),
            exits: Notes::default(),
        });
        self.functions.len() - 1
    }

    pub fn write(self, lines: &mut Vec<String>) {
        let mut report = Report(lines);
        self.write_functions(&mut report);
        let mut shares = String::new();
        for (tier, samples) in Tier::ALL.into_iter().zip(self.tiers).filter(|&(_, samples)| samples > 0) {
            let _ = write!(shares, " {} {}%,", tier.name(), self.percent(samples));
        }
        if !shares.is_empty() {
            report.say(format!("Time:{shares} which --profile divides by function and line."));
        }
    }

    fn percent(&self, samples: u32) -> u64 {
        let all = u64::from(self.tiers.iter().sum::<u32>());
        ((u64::from(samples) * 100 + all / 2) / all).max(1)
    }

    fn write_functions(&self, report: &mut Report) {
        if !self.is_jit_on {
            report.say("The compiler is off, so everything was interpreted.".to_owned());
        }
        if self.functions.is_empty() {
            return report.say("No function or loop ran often enough to be worth compiling.".to_owned());
        }
        report.say("Hot functions and loops, those with the most time first:".to_owned());
        for at in ranking(self.functions.iter().map(|function| self.importance(function))).take(MAX_REPORTED)
        {
            self.functions[at].write(report);
            let samples = self.samples_of(&self.functions[at]);
            if samples > 0 {
                report.say(format!("  time: {}% of the run", self.percent(samples)));
            }
        }
        if self.functions.len() > MAX_REPORTED {
            let (bound, count) =
                (if self.has_forgotten { "over " } else { "" }, self.functions.len() - MAX_REPORTED);
            report.say(format!("Not shown: {bound}{count} more. --events=FILE records everything."));
        }
    }
}

impl Function {
    fn observe(&mut self, kind: &EventKind) {
        match kind {
            EventKind::Queued(_, counters) => (self.state, self.work) = (State::Queued, counters.work),
            EventKind::Summary(summary) => self.work = summary.counters.work,
            EventKind::Deferred { .. } => self.state = State::Deferred,
            EventKind::Failed { reason, will_retry: false, .. } => self.state = State::Failed(reason.clone()),
            EventKind::Failed { reason, .. } => {
                self.refused.add(format!("anything, after a first try failed ({reason})"))
            }
            EventKind::Done(_) => {
                (self.state, self.compilations) = (State::Compiled, self.compilations.saturating_add(1));
            }
            EventKind::Unqueued(cause) | EventKind::Invalidated(cause) => {
                (self.state, self.invalidations) = (State::Dropped, self.invalidations.saturating_add(1));
                self.causes.add(explain_cause(cause));
            }
            EventKind::InlineStart(..) => (self.inlined, self.refused, self.megamorphic) = Default::default(),
            EventKind::InlineDecision(it) => match it.refusal {
                None => self.inlined.add(it.callee.name.clone()),
                Some(refusal) => {
                    self.refused.add(format!(
                        "{} at {}, because {}",
                        it.callee.name,
                        it.site,
                        explain_refusal(refusal)
                    ));
                }
            },
            EventKind::Polymorphism { node, is_megamorphic: true, .. } => self.megamorphic.add(format!(
                "the {} at {} met too many kinds of values, and takes the slow, general path",
                node.name, node.position
            )),
            EventKind::Exit(exit) if !exit.invalidates && !ROUTINE_EXITS.contains(&&*exit.reason) => {
                self.exits.add(format!("{} at {}", exit.reason, exit.position))
            }
            _ => {}
        }
    }

    /// Signs of trouble, each of which counts as a tenfold of interpreted work.
    fn interest(&self) -> f64 {
        let is_slow = !matches!(self.state, State::Compiled | State::Queued);
        let signs = 3 * usize::from(is_slow) + self.megamorphic.notes.len() + self.exits.notes.len();
        signs as f64
            + f64::from(self.invalidations)
            + f64::from(self.work.max(1).ilog2()) / std::f64::consts::LOG2_10
    }

    fn write(&self, report: &mut Report) {
        let TargetInfo { name, position, is_split, .. } = &self.target;
        let copy = if *is_split { ", one caller's copy" } else { "" };
        let mut line = format!("{name} ({position}{copy}): ");
        let _ = match &self.state {
            State::Compiled if self.compilations == 1 => write!(line, "compiled"),
            State::Compiled => write!(line, "compiled {}", times(self.compilations)),
            State::Queued => write!(line, "still waiting for the compiler at the end"),
            State::Dropped => write!(line, "interpreted at the end, since its code was thrown away"),
            State::Deferred => write!(line, "not compiled, since it got hot too slowly for the timed policy"),
            State::Failed(reason) => {
                write!(line, "could not be compiled ({reason}), so it stays interpreted")
            }
            State::NeverQueued => {
                write!(line, "not compiled as a whole, after {} calls and loop turns", self.work)
            }
        };
        report.say(line);
        if !self.inlined.notes.is_empty() {
            let names: Vec<&str> = self.inlined.notes.iter().map(|(name, _)| &**name).collect();
            report.say(format!(
                "  inlined: {}{}",
                names.join(", "),
                if self.inlined.others > 0 { " and more" } else { "" }
            ));
        }
        self.refused.write(report, "not inlined", false);
        self.megamorphic.write(report, "megamorphic", false);
        self.causes.write(report, "code thrown away", true);
        self.exits.write(report, "fell back to the interpreter", true);
    }
}

fn times(count: u32) -> String {
    if count == 1 { "once".to_owned() } else { format!("{count} times") }
}

fn explain_cause(cause: &Cause) -> String {
    match cause {
        Cause::NodeReplaced { node, reason, .. } => {
            format!("the {} at {} met something new ({reason})", node.name, node.position)
        }
        Cause::AssumptionBroken { written, position: Some(at) } => format!("{at} changed {written}"),
        Cause::AssumptionBroken { written, position: None } => format!("the host changed {written}"),
        Cause::SpeculationFailed { reason, position } => format!("{position} did something new ({reason})"),
        Cause::ObjectCollected => "an object that it relied on was garbage collected".to_owned(),
    }
}

fn explain_refusal(refusal: Refusal) -> &'static str {
    use Refusal::*;
    match refusal {
        Recursion(_) => "it is recursive, and has been unrolled enough",
        CallerBudget(_) | CutOffBySize => "the caller would grow too large",
        ManyCallSites(_) => "it is large and called from many places",
        NotCalled | EmptyProfile | NotInitialized | DeadCode => "the call did not run while it was watched",
        CalleeSize(_) | CompiledCodeTooLarge { .. } | CutOffByWeight(_) => "it is too large",
        Infrequent(_) | TooLarge { .. } => "it is too large for how often it is called there",
        Declined | MarkedCall | MarkedCallee => "the language does not inline such a call",
        MonomorphicDisabled | PolymorphicDisabled => "guessing the callee is off, or has failed too often",
        MegamorphicDisabled => "that line calls too many different functions",
        SomeCallee => "that line also calls a function that cannot be inlined",
        HostFunction => "it is built in, or the host's",
        Level(_) => "the calls are nested too deeply",
        LostSpeculation => "its own code was thrown away too often",
    }
}
