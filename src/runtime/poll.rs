//! Polls. Back edges, calls and long library loops spend a budget, and when it runs out the
//! engine collects, installs finished code and asks the language for pending work.

use rustc_hash::FxHashMap;

use super::code::Codes;
use super::dispatch::Transfer;
use super::report::Reporter;
use super::run::{Alarm, Runs};
use super::{CodeId, Coroutine, Target, Thread, Vm};
use crate::events::Cause;
use crate::heap::{Collected, Collection, Gc, OutOfMemory, Roots, Survivors, Tracer};
use crate::node::{Language, Limit};
use crate::options::{Options, Stress};

/// About a tenth of a millisecond of a tight loop, and long enough for a poll's cost to vanish.
const BUDGET: i32 = 20_000;
/// An allocation that the optimizer removed counts toward the next collection at this fraction of its
/// size. A loop that allocates until the collector has run must end, but those collections free little.
const REMOVED_BYTES_DIVISOR: usize = 8;
/// Under stress, a collection is followed by this many units of budget per unit of its work.
const STRESS_BUDGET_PER_WORK: f64 = 0.25;
/// Under stress, about one in this many checks leaves compiled code.
const STRESS_EXIT_PERIOD: u64 = 400;

/// The units that running through this many nodes spends. Only long functions and loops spend several.
#[inline]
pub(super) fn cost_of(nodes: usize) -> u32 {
    const NODES_PER_UNIT: usize = 256;
    1 + (nodes / NODES_PER_UNIT) as u32
}

pub(super) struct Pacing {
    /// The budget that has been handed out so far.
    granted: u64,
    random: u64,
}

impl Pacing {
    pub fn new(options: &Options) -> Pacing {
        Pacing { granted: 0, random: options.stress_seed.into() }
    }
}

/// The SplitMix64 generator.
pub(crate) fn next_random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

pub(super) struct Polled {
    /// Something is pending that only the interpreter can start.
    pub needs_interpreter: bool,
    /// A collection has cleared weak fields.
    pub changed_fields: bool,
    alarm: Option<Alarm>,
}

struct EngineRoots<'a, L: Language> {
    language: &'a L,
    thread: &'a mut Thread<L>,
    running: Option<Gc<Coroutine<L>>>,
    runs: &'a Runs<L>,
    natives: &'a FxHashMap<usize, Gc<Target<L>>>,
    codes: &'a mut Codes<L>,
    reporter: &'a mut Reporter<L>,
    broken: Vec<CodeId>,
}

impl<L: Language> Roots for EngineRoots<'_, L> {
    fn trace(&mut self, tracer: &mut Tracer) {
        self.language.trace(tracer);
        self.thread.trace(tracer);
        tracer.optional(self.running);
        self.runs.trace(tracer);
        self.natives.values().for_each(|&target| tracer.object(target));
    }

    fn clear_weak(&mut self, survivors: &Survivors) {
        self.language.clear_weak(survivors);
        self.reporter.summarize_dead(survivors);
        self.broken = self.codes.sweep(survivors);
    }
}

impl<L: Language> Vm<L> {
    /// Counts work that a native function has done. If this returns true, it should soon
    /// return [`Outcome::Poll`](super::Outcome::Poll).
    #[inline]
    pub fn spend(&self, units: u32) -> bool {
        self.heap.budget.spend(units);
        self.heap.budget.is_spent()
    }

    /// Collects garbage. All live values must be on the guest stack, below its top, or reachable
    /// from the language's state.
    pub fn collect(&mut self, collection: Collection) {
        self.collect_now(collection);
        if self.heap.has_doomed() {
            self.heap.budget.exhaust();
        }
    }

    /// Collects if that is due, and fails if the heap is then over its limit. For an embedder that
    /// makes objects where no poll comes. Live values must be where [`Vm::collect`] finds them.
    pub fn make_room(&mut self) -> Result<(), OutOfMemory> {
        if self.heap.budget.is_spent() {
            self.collect_due(None);
        }
        if self.heap.take_excess() { Err(OutOfMemory) } else { Ok(()) }
    }

    /// Does something that has no effect if it fails. If the memory limit refuses it, collects and
    /// tries once more. Live values must be where [`Vm::collect`] finds them.
    #[inline]
    pub fn within_limit<T, E>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let may_overdraw = self.heap.allow_overdraft(false);
        let mut result = attempt(self);
        if result.is_err() && self.heap.take_refusal() {
            self.collect(Collection::Full);
            result = attempt(self);
        }
        self.heap.allow_overdraft(may_overdraw);
        result
    }

    /// Judges a native function that may have overdrawn.
    pub(super) fn has_no_room(&mut self) -> bool {
        self.heap.is_over_limit() && self.make_room().is_err()
    }

    fn collect_due(&mut self, extra: Option<Collection>) -> Option<Collected> {
        let collection = self.heap.due().or(extra)?;
        let mut collected = self.collect_now(collection);
        if collection == Collection::Young && self.heap.is_over_limit() {
            collected.changed_fields |= self.collect_now(Collection::Full).changed_fields;
        }
        Some(collected)
    }

    fn collect_now(&mut self, collection: Collection) -> Collected {
        if collection == Collection::Full {
            self.heap.stack_maps().forget_seen();
        }
        let Vm { language, thread, runs, natives, codes, reporter, .. } = self;
        let mut roots = EngineRoots {
            language,
            thread,
            running: self.running,
            runs,
            natives,
            codes,
            reporter,
            broken: Vec::new(),
        };
        let collected = self.heap.collect(collection, &mut roots);
        roots.broken.into_iter().for_each(|id| self.invalidate(id, &Cause::ObjectCollected));
        collected.repairs.iter().for_each(|&object| L::repair(self, object));
        if collection == Collection::Full {
            self.codes.free_unused(self.heap.stack_maps());
        }
        self.publish_stack();
        self.report_summaries();
        self.stats.collections += 1;
        collected
    }

    /// The budget spent so far, which measures the work of both tiers.
    pub(super) fn spent(&self) -> u64 {
        self.pacing.granted.saturating_add_signed(-i64::from(self.heap.budget.left()))
    }

    /// Makes the next poll stop for this.
    pub(super) fn interrupt(&mut self, next: Transfer<L>) {
        self.interruption = Some(next);
        self.heap.budget.exhaust();
    }

    /// Everything below the stack's top must be live, and nothing above it.
    #[inline(never)]
    pub(super) fn poll(&mut self) -> Polled {
        let removed_bytes = std::mem::take(&mut self.registers.removed_bytes);
        self.heap.advance_clock(removed_bytes as usize / REMOVED_BYTES_DIVISOR);
        let is_stressed =
            matches!(self.options.stress, Stress::Gc | Stress::GcCompile) && self.heap.is_automatic();
        let extra = if next_random(&mut self.pacing.random).is_multiple_of(8) {
            Collection::Full
        } else {
            Collection::Young
        };
        let collected = self.collect_due(is_stressed.then_some(extra));
        self.watch_queue();
        self.install_finished();
        let budget = match &collected {
            Some(collected) if is_stressed => {
                let most = (collected.work as f64 * STRESS_BUDGET_PER_WORK) as u64 + 1;
                1 + (next_random(&mut self.pacing.random) % most).min(i32::MAX as u64 - 1) as i32
            }
            _ => BUDGET,
        };
        let alarm = self.alarm();
        let needs_interpreter = self.interruption.is_some()
            || alarm.is_some()
            || self.heap.is_exceeded()
            || L::interlude(self).is_some();
        self.pacing.granted = self.spent() + budget as u64;
        self.heap.budget.refill(budget);
        if needs_interpreter {
            self.pacing.granted -= budget as u64 + 1;
            self.heap.budget.exhaust();
        }
        Polled {
            needs_interpreter,
            changed_fields: collected.is_some_and(|collected| collected.changed_fields),
            alarm,
        }
    }

    /// Polls where the run can fail or stop, and says how it does. `results` is where the values
    /// lie that the top frame is about to take, if it is not between nodes.
    #[inline(never)]
    pub(super) fn poll_and_judge(&mut self, results: Option<usize>) -> Option<Transfer<L>> {
        let alarm = self.poll().alarm;
        // The collection that finds an excess can outlast a turn. A pause that came first would
        // put the error off until the next poll, which would collect and pause again.
        if matches!(alarm, None | Some(Alarm::Pause)) && self.heap.take_excess() {
            return Some(Transfer::Raise(L::limit_error(Limit::Memory)));
        }
        alarm.map(|alarm| Transfer::Stop(alarm, results))
    }

    /// The way back up a recursion passes no back edge and no function's entry, and may allocate
    /// at every step. The stack's top must be the end of the results.
    #[inline(always)]
    pub(super) fn poll_after_return(&mut self) {
        if self.heap.budget.is_spent() && !self.heap.is_exceeded() {
            self.poll();
        }
    }

    /// Polls before the top frame's node, which takes no open values.
    pub(super) fn poll_between_nodes(&mut self) -> Transfer<L> {
        let frame = self.frame();
        let live = frame.target.nodes[frame.target.index_of(frame.node) as usize].live;
        let target = frame.target;
        self.thread.top = frame.base() + live.index();
        self.report_progress(target);
        let next = self.poll_and_judge(None).or_else(|| self.interruption.take());
        next.or_else(|| self.start_interlude()).unwrap_or(Transfer::Interpret)
    }

    pub(crate) fn stress_seed(&self) -> u64 {
        self.pacing.random
    }

    pub(super) fn rewind_stress(&mut self) {
        self.registers.stress = 1 + (next_random(&mut self.pacing.random) % (2 * STRESS_EXIT_PERIOD)) as i32;
    }

    /// V8 never upgrades a function while it runs, so a loop entry leaves now and then at first.
    pub(super) fn consider_reentry(&mut self, code: CodeId) {
        const EAGER_POLLS: u32 = 64;
        let code = &mut self.codes[code];
        code.polls = code.polls.saturating_add(1);
        if code.polls < EAGER_POLLS || code.polls.is_multiple_of(EAGER_POLLS) {
            code.cells.asks_reentry.set(1);
        }
    }
}
