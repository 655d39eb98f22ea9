//! Polls. Back edges, calls and long library loops spend a budget, and when it runs out the
//! engine collects, installs finished code and asks the language for pending work.

use crate::base::next_random;
use crate::heap::{Collection, Slice};
use crate::options::Stress;
use crate::vm::{Alarm, CodeId, Language, Limit, Spot, Transfer, Vm};

/// About a tenth of a millisecond of a tight loop, and long enough for a poll's cost to vanish.
const BUDGET: i32 = 20_000;
/// An allocation that the optimizer removed counts toward the next collection at this fraction of its
/// size. A loop that allocates until the collector has run must end, but those collections free little.
const REMOVED_BYTES_DIVISOR: usize = 8;
/// Under stress, a collection is followed by this many units of budget per unit of its work.
const STRESS_BUDGET_PER_WORK: f64 = 0.25;
pub(super) struct Polled {
    /// Something is pending that only the interpreter can start.
    pub needs_interpreter: bool,
    /// A collection has cleared weak fields.
    pub changed_fields: bool,
    alarm: Option<Alarm>,
}

impl<L: Language> Vm<L> {
    /// Everything below the stack's top must be live, and nothing above it.
    pub(super) fn poll(&mut self) -> Polled {
        self.poll_at(Spot::Top)
    }

    #[inline(never)]
    pub(super) fn poll_at(&mut self, spot: Spot<L>) -> Polled {
        self.sample(spot);
        let removed_bytes = std::mem::take(&mut self.registers.removed_bytes);
        self.heap.advance_clock(removed_bytes as usize / REMOVED_BYTES_DIVISOR);
        let is_stressed =
            matches!(self.options.stress, Stress::Gc | Stress::GcCompile) && self.heap.is_automatic();
        let extra = is_stressed.then(|| self.random_slice());
        let collected = self.collect_due(extra);
        self.watch_queue();
        self.install_finished();
        self.compile_in_slice();
        let budget = match &collected {
            Some(collected) if is_stressed => {
                let most = (collected.work as f64 * STRESS_BUDGET_PER_WORK) as u64 + 1;
                1 + (next_random(&mut self.pacing.random) % most).min(i32::MAX as u64 - 1) as i32
            }
            _ => self.profiling_budget().unwrap_or(BUDGET),
        };
        let alarm = self.alarm();
        let must_observe = self.count_unobserved_work();
        let is_pending = self.control.interruption.is_some()
            || alarm.is_some()
            || self.heap.is_exceeded()
            || L::pending_call(self).is_some();
        self.pacing.issued = self.spent() + budget as u64;
        self.heap.budget.refill(budget);
        // An observer is not waited for in this way: a native function must get on, and has no node to be observed at.
        if is_pending {
            self.pacing.issued -= budget as u64 + 1;
            self.heap.budget.exhaust();
        } else if self.stacks.thread.unobserved > 0 {
            self.poll_within(self.stacks.thread.unobserved);
        }
        Polled {
            needs_interpreter: is_pending || must_observe,
            changed_fields: collected.is_some_and(|collected| collected.changed_fields),
            alarm,
        }
    }

    /// Mostly a whole young collection, and now and then one that goes on in small slices.
    fn random_slice(&mut self) -> Slice {
        const MAX_WORK: u64 = 2000;
        let mut below = |limit| next_random(&mut self.pacing.random) % limit;
        let collection = if below(8) == 0 { Collection::Full } else { Collection::Young };
        let is_sliced = match self.heap.collection_under_way() {
            Some(_) => below(8) > 0,
            None => below(if collection == Collection::Full { 2 } else { 16 }) == 0,
        };
        if !is_sliced {
            return Slice::whole(collection);
        }
        // Small ones are the likeliest, as a young collection has little to do.
        let most = 1 + below(MAX_WORK);
        Slice { collection, work: 1 + below(most) as usize }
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
            if self.pacing.must_observe {
                self.poll_within(0);
            }
        }
    }

    /// Polls before the top frame's node, which takes no open values.
    pub(super) fn poll_between_nodes(&mut self) -> Transfer<L> {
        let frame = self.frame();
        let live = frame.target.nodes[frame.target.index_of(frame.node) as usize].live;
        let target = frame.target;
        self.stacks.thread.top = frame.base() + live.index();
        self.report_progress(target);
        let next = self.poll_and_judge(None).or_else(|| self.control.interruption.take());
        next.or_else(|| self.start_pending_call()).unwrap_or(Transfer::Interpret)
    }

    /// V8 never upgrades a function while it runs, so a loop entry leaves now and then at first.
    pub(super) fn consider_reentry(&mut self, code: CodeId) {
        const EAGER_POLLS: u32 = 64;
        let code = &mut self.jit.codes[code];
        code.polls = code.polls.saturating_add(1);
        if code.polls < EAGER_POLLS || code.polls.is_multiple_of(EAGER_POLLS) {
            code.cells.asks_reentry.set(1);
        }
    }
}
