//! The profiler: a sample of the whole stack for each half millisecond of the program's time.
//!
//! A browser has no timer that can interrupt, so samples are taken at polls. While the profiler is on, the budget
//! is spent in proportion to estimated time, and a poll comes every few microseconds. Each poll reads the clock,
//! and the stack that it finds gets the samples that have fallen due since the last.

use std::time::Duration;

use super::{Activation, CodeId, Language, Program, State, Target, Vm};
use crate::base::next_random;
use crate::events::{
    EventKind, SAMPLE_PERIOD, SampledStack, Samples, TargetInfo, Tier, TimeProfile, periods_in,
};
use crate::heap::Gc;
use crate::host::Host;
use crate::inlining::CallGraph;

/// The mean budget between two polls. Wasm's clock takes longer to read.
const MEAN_BUDGET: u64 = if cfg!(target_family = "wasm") { 500 } else { 300 };
/// A deeper stack loses its outer frames.
const MAX_FRAMES: usize = 128;
/// An event goes out after this many samples.
const SAMPLES_PER_EVENT: u32 = 500;
/// Nothing tells how long the host's functions take, so the clock is read after this many following each poll.
const HOST_CHECKS: u32 = 4;

pub(crate) struct Profiler {
    /// When the next sample is.
    due: Duration,
    /// What the processor's clock read at the last one.
    processor_time: Duration,
    /// Since when no guest code has been running. That time does not count.
    paused_since: Option<Duration>,
    /// Samples that wait for a stack: the program's own, the collector's and the compiler's.
    owed: [(Option<Tier>, u32); 3],
    host_checks: u32,
    /// What the latest poll has handed out, until compiled code has used it up.
    budget: u32,
    /// What the next event tells, and how many samples that is.
    batch: Samples,
    batch_count: u32,
    profile: TimeProfile,
}

impl Profiler {
    /// One that waits for guest code to run.
    pub fn new() -> Box<Profiler> {
        Box::new(Profiler {
            due: SAMPLE_PERIOD / 2,
            processor_time: Duration::ZERO,
            paused_since: Some(Duration::ZERO),
            owed: [(None, 0), (Some(Tier::Collector), 0), (Some(Tier::Compiler), 0)],
            host_checks: HOST_CHECKS,
            budget: 0,
            batch: Samples::default(),
            batch_count: 0,
            profile: TimeProfile::default(),
        })
    }

    /// Counts the samples that have fallen due toward a tier, or toward the program's own work.
    fn advance(&mut self, host: &mut dyn Host, tier: Option<Tier>) {
        let now = host.now();
        if now < self.due || self.paused_since.is_some() {
            return;
        }
        let passed = periods_in(now - self.due);
        self.due += SAMPLE_PERIOD * (1 + passed);
        // The program may have waited, or the system may have run another. That clock is too slow for each poll.
        let earlier = std::mem::replace(&mut self.processor_time, host.cpu_time());
        let count = 1 + passed.min(periods_in(self.processor_time.saturating_sub(earlier)));
        self.host_checks = HOST_CHECKS;
        self.owed.iter_mut().filter(|owed| owed.0 == tier).for_each(|owed| owed.1 += count);
    }

    fn index_of<L: Language>(&mut self, target: Gc<Target<L>>) -> u32 {
        let function = target.owner().origin();
        let functions = &mut self.batch.functions;
        let is_known = |known: &TargetInfo| known.id == function.id && known.name == function.name();
        let index = functions.iter().position(is_known).unwrap_or_else(|| {
            functions.push(Program::new().describe(function));
            functions.len() - 1
        });
        index as u32
    }

    /// `calls` are innermost first.
    fn describe<L: Language>(&mut self, calls: &[Call<L>]) -> Option<SampledStack> {
        let tier = match calls.first()? {
            Call { node: None, .. } => Tier::Library,
            Call { code: None, .. } => Tier::Interpreted,
            _ => Tier::Compiled,
        };
        let unit =
            calls.iter().find_map(|call| call.code.or_else(|| Some(innermost_unit(call.target, call.node?))));
        let frame = |call: &Call<L>| {
            (self.index_of(call.target), call.node.map_or(0, |node| call.target.line_of(node)))
        };
        let frames = calls.iter().rev().map(frame).collect();
        Some(SampledStack { frames, tier, time: Duration::ZERO, unit: unit.map_or(0, |unit| unit.id) })
    }

    /// Gives the samples that are owed to a stack. Its tier is that of the program's own work.
    fn settle(&mut self, stack: SampledStack) {
        for (tier, count) in &mut self.owed {
            let (tier, count) = (tier.unwrap_or(stack.tier), std::mem::take(count));
            let is_same = |known: &&mut SampledStack| {
                known.tier == tier && known.unit == stack.unit && known.frames == stack.frames
            };
            let time = SAMPLE_PERIOD * count;
            self.batch_count += count;
            match self.batch.stacks.iter_mut().find(is_same) {
                Some(known) => known.time += time,
                None if count > 0 => self.batch.stacks.push(SampledStack { tier, time, ..stack.clone() }),
                None => {}
            }
        }
    }
}

struct Call<L: Language> {
    target: Gc<Target<L>>,
    /// `None` in a native function.
    node: Option<u32>,
    /// Whose compiled code runs it.
    code: Option<Gc<Target<L>>>,
}

/// What the walker cannot see of the place where a sample is taken.
#[derive(Clone, Copy)]
pub(crate) enum Spot<L: Language> {
    Top,
    /// The innermost compiled code is at its poll with this number.
    Poll(CodeId, u32),
    /// This interpreted function has just returned from this node.
    Returned(Gc<Target<L>>, u32),
}

impl<L: Language> Vm<L> {
    /// Starts the profiler, unless it is on. Compiled code is dropped, and comes back with the polls that it needs.
    #[cold]
    pub fn start_profile(&mut self) {
        if self.reporter.profiler.is_none() {
            self.reporter.profiler = Some(Profiler::new());
            self.adapt_to_profiler();
            if !self.is_idle() {
                self.resume_profile();
            }
        }
    }

    /// Stops the profiler, and gives what it has found. `None` if it was not on.
    pub fn stop_profile(&mut self) -> Option<TimeProfile> {
        let profile = self.take_profile()?;
        self.adapt_to_profiler();
        Some(profile)
    }

    /// As `stop_profile`, but the code stays, for the last reports to describe.
    pub(crate) fn take_profile(&mut self) -> Option<TimeProfile> {
        self.report_samples();
        Some(self.reporter.profiler.take()?.profile)
    }

    #[inline(always)]
    pub(crate) fn is_profiling(&self) -> bool {
        self.reporter.profiler.is_some()
    }

    #[inline(never)]
    fn adapt_to_profiler(&mut self) {
        self.poll_within(0);
        self.heap.budget.subdivide(self.is_profiling());
        for id in self.jit.codes.live() {
            self.jit.codes.retire(id);
            self.jit.codes[id].target.set_state(State::Interpreted, None);
        }
    }

    fn is_idle(&self) -> bool {
        self.runs.active.is_empty() && self.control.reentries == 0
    }

    /// To be called just before an embedder's call starts, and just after it has ended.
    #[inline(always)]
    pub(crate) fn note_boundary(&mut self, is_start: bool) {
        if self.is_profiling() && self.is_idle() {
            if is_start { self.resume_profile() } else { self.pause_profile() }
        }
    }

    #[cold]
    #[inline(never)]
    fn resume_profile(&mut self) {
        let (now, Some(profiler)) = (self.host.now(), &mut self.reporter.profiler) else { return };
        profiler.due += now.saturating_sub(profiler.paused_since.take().unwrap_or(now));
    }

    #[cold]
    #[inline(never)]
    fn pause_profile(&mut self) {
        let (now, Some(profiler)) = (self.host.now(), &mut self.reporter.profiler) else { return };
        profiler.paused_since = Some(now);
    }

    /// Counts the time since the clock was last read toward a tier, or toward the program's own work.
    #[inline(never)]
    pub(crate) fn advance_profile(&mut self, tier: Option<Tier>) {
        if let Some(profiler) = &mut self.reporter.profiler {
            profiler.advance(&mut *self.host, tier);
        }
    }

    /// The budget for a poll to hand out. It varies, so that polls do not fall in step with a loop.
    pub(crate) fn profiling_budget(&mut self) -> Option<i32> {
        let profiler = self.reporter.profiler.as_mut()?;
        profiler.host_checks = HOST_CHECKS;
        profiler.budget = (MEAN_BUDGET / 2 + next_random(&mut self.pacing.random) % MEAN_BUDGET) as u32;
        Some(profiler.budget as i32)
    }

    /// A compiled loop spends parts of a unit by its time, yet each of its turns is a unit of work. If a turn
    /// of this many parts has used the budget up, then on average so have all the others.
    pub(crate) fn count_turns(&mut self, parts: u32) {
        let Some(profiler) = &mut self.reporter.profiler else { return };
        let budget = u64::from(std::mem::take(&mut profiler.budget));
        if let Some(turns) = self.heap.budget.in_parts(budget).checked_div(parts.into()) {
            self.pacing.issued += turns.saturating_sub(budget);
        }
    }

    /// For a native function that has waited for its host.
    #[inline(always)]
    pub(crate) fn sample_after_host(&mut self) {
        if let Some(profiler) = self.reporter.profiler.as_mut().filter(|profiler| profiler.host_checks > 0) {
            profiler.host_checks -= 1;
            self.sample_if_due(Spot::Top);
        }
    }

    /// Takes the samples that are due, if the profiler is on. The stack must be as a poll needs it.
    #[inline(always)]
    pub(crate) fn sample(&mut self, spot: Spot<L>) {
        if self.is_profiling() {
            self.sample_if_due(spot);
        }
    }

    #[cold]
    #[inline(never)]
    fn sample_if_due(&mut self, spot: Spot<L>) {
        self.advance_profile(None);
        let is_owed = |profiler: &mut Box<Profiler>| profiler.owed.iter().any(|owed| owed.1 > 0);
        let Some(mut profiler) = self.reporter.profiler.take_if(is_owed) else { return };
        let random = next_random(&mut self.pacing.random);
        match profiler.describe(&self.calls_under_way(spot, random)) {
            Some(stack) => profiler.settle(stack),
            None => profiler.owed.iter_mut().for_each(|owed| owed.1 = 0),
        }
        let is_full = profiler.batch_count >= SAMPLES_PER_EVENT;
        self.reporter.profiler = Some(profiler);
        if is_full {
            self.report_samples();
        }
    }

    /// Innermost first, through the coroutines that have resumed the running one.
    fn calls_under_way(&self, spot: Spot<L>, random: u64) -> Vec<Call<L>> {
        let mut calls = Vec::new();
        match spot {
            Spot::Top => {}
            Spot::Returned(target, node) => calls.push(Call { target, node: Some(node), code: None }),
            Spot::Poll(id, number) => {
                let code = &self.jit.codes[id];
                let call = |&(target, node): &_| Call { target, node: Some(node), code: Some(code.target) };
                calls.extend(code.trails.pick(number, random).iter().rev().map(call));
            }
        }
        // Those frames take the place of the ones that the poll itself has.
        let mut is_replaced = matches!(spot, Spot::Poll(..));
        let mut coroutine = self.stacks.running;
        while let Some(current) = coroutine {
            for activation in self.activations(&current) {
                if calls.len() >= MAX_FRAMES {
                    break;
                } else if is_replaced {
                    is_replaced = activation.is_inlined();
                } else if is_worth_showing(&activation) {
                    let code = activation.code().map(|id| self.jit.codes[id].target);
                    calls.push(Call { target: *activation.target(), node: activation.node_index(), code });
                }
            }
            coroutine = current.resumer.get();
        }
        // Whatever lies beneath the first guest function, or else the last call, is the embedder's way of calling.
        let outermost = calls.iter().rposition(|call| call.node.is_some());
        calls.truncate(outermost.map_or(calls.len().saturating_sub(1), |index| index + 1));
        calls
    }

    #[inline(never)]
    fn report_samples(&mut self) {
        let Some(profiler) = self.reporter.profiler.as_mut().filter(|profiler| profiler.batch_count > 0)
        else {
            return;
        };
        let batch = std::mem::take(&mut profiler.batch);
        profiler.batch_count = 0;
        profiler.profile.add(&batch);
        let target = batch.functions[0].clone();
        self.report_with(|log, time| log.emit(time, &target, EventKind::Samples(batch)));
    }
}

/// A native function whose name is in parentheses is a part of the engine's machinery.
fn is_worth_showing<L: Language>(activation: &Activation<L>) -> bool {
    activation.node_index().is_some() || !activation.target().name().starts_with('(')
}

/// The smallest loop around a node that has been counted on its own, or else the function.
fn innermost_unit<L: Language>(target: Gc<Target<L>>, node: u32) -> Gc<Target<L>> {
    let entries = target.loop_entries.borrow();
    let ranges = entries.iter().flatten().filter_map(|&entry| Some((entry, entry.loop_range()?)));
    let innermost =
        ranges.filter(|(_, range)| range.contains(node)).min_by_key(|(_, range)| range.end - range.header);
    innermost.map_or(target, |(entry, _)| entry)
}
