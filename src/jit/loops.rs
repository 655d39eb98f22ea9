//! Hot loops. Each gets a call target of its own, which is entered at a back edge.

use crate::events::{EventKind, Topic};
use crate::heap::Gc;
use crate::vm::{CodeId, Language, Node, Role, State, Target, Transfer, Vm, cost_of};

/// A back edge reports this many iterations at once, so that the others cost a decrement.
const BATCH: u32 = 32;
/// Likewise for a loop that will never be compiled, and only has the budget to report to.
const BATCH_WITHOUT_CODE: u32 = 256;
/// Entering a loop's code and leaving it again takes about as long as interpreting this much work.
const ENTRY_COST: i32 = 4;
/// Bounds a loop's balance, so that it follows a change in the loop's behaviour soon.
const MAX_BALANCE: i32 = 64;
/// A loop is short if it goes round no more often than this each time.
const MAX_SHORT_TRIPS: u32 = 300;
/// It takes this many times to tell.
const MIN_REPETITIONS: u32 = 16;
/// A short loop is compiled after all once it has done this many times the work that makes it hot.
const WAIT_FOR_ENCLOSING: u32 = 8;

/// What a back edge keeps in its node's data. The interpreter decrements that as one number.
#[derive(Clone, Copy)]
struct Countdown {
    /// The low half: the iterations until the next report, less one.
    left: i32,
    /// The high half: where the countdown began, or 0 before the first report.
    began: i32,
}

impl Countdown {
    fn of<L: Language>(back_edge: &Node<L>) -> Countdown {
        let data = back_edge.data.get();
        // The last decrement has borrowed from the high half.
        Countdown { left: data as i32, began: (data.wrapping_add(1) >> 32) as i32 }
    }

    fn start<L: Language>(back_edge: &Node<L>, iterations: u32) {
        back_edge.data.set(u64::from(iterations) << 32 | u64::from(iterations - 1));
    }

    fn has_begun(self) -> bool {
        self.began > 0
    }

    fn iterations(self) -> u32 {
        (self.began - 1 - self.left).max(1) as u32
    }
}

impl<L: Language> Vm<L> {
    /// A back edge has run out of its countdown or of budget. The top frame is at its header.
    #[inline(never)]
    pub(crate) fn report_loop(&mut self, back_edge: &Node<L>) -> Transfer<L> {
        let countdown = Countdown::of(back_edge);
        let iterations = countdown.iterations();
        let cost = cost_of(back_edge.jump_distance().unsigned_abs());
        let owner = self.frame().target;
        owner.profile.count_iterations(iterations);
        self.spend(iterations * cost);

        let mut entry = None;
        if self.options.jit && countdown.has_begun() {
            let header = owner.index_of(self.frame().node);
            entry = Some(self.loop_entry(owner, header));
        }
        let compiled = entry.filter(|&entry| self.count_toward_code(entry, iterations));
        if compiled.is_some_and(|entry| self.is_worth_entering(entry)) {
            Countdown::start(back_edge, 1);
        } else if entry.is_some_and(|entry| entry.state.get() == State::Disabled) {
            Countdown::start(back_edge, (BATCH_WITHOUT_CODE / cost).max(1));
        } else {
            Countdown::start(back_edge, (BATCH / cost).min(self.options.osr_threshold / 4).max(1));
        }
        if self.heap.budget.is_spent() {
            return Transfer::Poll;
        }
        compiled.map_or(Transfer::Interpret, Transfer::EnterLoop)
    }

    /// Says whether the loop has code now.
    fn count_toward_code(&mut self, entry: Gc<Target<L>>, iterations: u32) -> bool {
        matches!(entry.state.get(), State::Compiled(_))
            || entry.profile.count_back_edges(iterations) && self.consider_loop(entry)
    }

    /// A loop that is short each time is better compiled as a part of what repeats it. It waits for that once.
    fn consider_loop(&mut self, entry: Gc<Target<L>>) -> bool {
        if Self::is_tangled_with_failure(entry) {
            entry.disable();
            return false;
        }
        let iterations = entry.profile.calls();
        let last_wait = self.options.osr_threshold.saturating_mul(WAIT_FOR_ENCLOSING);
        let work = entry.profile.counters().work;
        let repeats_often = |enclosing: &Gc<Target<L>>| {
            enclosing.state.get() != State::Disabled
                && enclosing.profile.calls() >= (iterations / MAX_SHORT_TRIPS).max(MIN_REPETITIONS)
        };
        let may_wait = entry.state.get() == State::Interpreted && work < last_wait;
        let Some(enclosing) = Self::enclosing(entry).filter(|enclosing| may_wait && repeats_often(enclosing))
        else {
            return self.consider_compiling(entry);
        };
        entry.profile.wait_for(last_wait);
        // A function has counted these iterations already, and is compiled at its next call.
        if enclosing.loop_range().is_some() {
            enclosing.profile.count_iterations(work);
            if enclosing.profile.is_hot() {
                self.consider_loop(enclosing);
            }
        }
        false
    }

    /// Loops that jump into one another end at the same node, and multiply each other's code. If one of them could
    /// not be compiled, each of the others would fail as well, or leave its code at once.
    fn is_tangled_with_failure(entry: Gc<Target<L>>) -> bool {
        let end_of = |entry: &Gc<Target<L>>| entry.loop_range().map(|range| range.end);
        let has_failed =
            |other: &Gc<Target<L>>| other.state.get() == State::Disabled && end_of(other) == end_of(&entry);
        entry.state.get() == State::Interpreted
            && entry.owner().loop_entries.borrow().iter().flatten().any(has_failed)
    }

    /// The loop around a loop, if that has an entry yet, or the function around an outermost one.
    fn enclosing(entry: Gc<Target<L>>) -> Option<Gc<Target<L>>> {
        let Role::Loop(owner, index) = entry.role else { return None };
        match owner.tree().loop_around(index) {
            Some(outer) => owner.loop_entries.borrow()[outer],
            None => Some(owner),
        }
    }

    /// A loop that leaves its code at once, because it yields or ends, is faster interpreted. It is
    /// then entered only once a batch, which finds out if that changes.
    fn is_worth_entering(&self, entry: Gc<Target<L>>) -> bool {
        matches!(entry.state.get(), State::Compiled(id) if self.jit.codes[id].balance > -MAX_BALANCE)
    }

    fn loop_entry(&mut self, owner: Gc<Target<L>>, header: u32) -> Gc<Target<L>> {
        let index = owner.tree().loop_at(header).expect("a back edge goes to a loop's header");
        if let Some(&Some(entry)) = owner.loop_entries.borrow().get(index) {
            return entry;
        }
        let entry = self.add_target(Role::Loop(owner, index), Box::default(), owner.tree.clone());
        let mut entries = owner.loop_entries.borrow_mut();
        entries.resize(owner.tree().loops().len(), None);
        entries[index] = Some(entry);
        self.heap.touch(owner);
        self.report(Topic::Activity, entry, |_| EventKind::FirstRun);
        entry
    }

    /// Counts the work that a loop entry has done toward its balance, its function and the loop around it.
    /// A failed guard does not count against the balance: enough of those get the loop better code.
    pub(crate) fn review_loop_run(&mut self, id: CodeId, work: u64, has_failed: bool) {
        let code = &mut self.jit.codes[id];
        let gain = work.min(MAX_BALANCE as u64) as i32 - if has_failed { 0 } else { ENTRY_COST };
        code.balance = (code.balance + gain).clamp(-MAX_BALANCE, MAX_BALANCE);
        let Role::Loop(owner, index) = code.target.role else { return };
        let loops = &owner.tree().loops();
        let work = u32::try_from(work).unwrap_or(u32::MAX);
        owner.profile.count_iterations(work);
        if let Some(outer) = owner.tree().loop_around(index) {
            self.loop_entry(owner, loops[outer].header).profile.count_iterations(work);
        }
    }
}
