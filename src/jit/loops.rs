//! Hot loops. Each gets a call target of its own, which is entered at a back edge.

use crate::events::{EventKind, Topic};
use crate::heap::Gc;
use crate::vm::{CodeId, Language, Node, Role, State, Target, Transfer, Vm, cost_of};

/// A back edge reports this many iterations at once, so that the others cost a decrement.
const BATCH: u32 = 32;
/// A loop that yields on every iteration is faster interpreted than entered and written back each
/// time (the `coroutines` benchmark). After this many such runs it is entered once per batch.
const MAX_FUTILE_ENTRIES: u32 = 16;
const WORTHWHILE_WORK: u64 = 8;

impl<L: Language> Vm<L> {
    /// A back edge has run out of its countdown or of budget. The top frame is at its header.
    #[inline(never)]
    pub(crate) fn report_loop(&mut self, back_edge: &Node<L>) -> Transfer<L> {
        // The countdown is the low half of the node's data, and the high half is where it began.
        let (left, began) =
            (back_edge.data.get() as i32, (back_edge.data.get().wrapping_add(1) >> 32) as i32);
        let (owner, iterations) = (self.frame().target, (began - 1 - left).max(1) as u32);
        owner.profile.count_iterations(iterations);
        let cost = cost_of(back_edge.jump_distance().unsigned_abs());
        self.spend(iterations * cost);
        let entry = (self.options.jit && began > 0)
            .then(|| self.loop_entry(owner, owner.index_of(self.frame().node)));
        let has_code = entry.is_some_and(|entry| {
            matches!(entry.state.get(), State::Compiled(_))
                || entry.profile.count_back_edges(iterations) && self.consider_compiling(entry)
        });
        let is_futile = |entry: Gc<Target<L>>| match entry.state.get() {
            State::Compiled(id) => self.codes[id].futile_entries > MAX_FUTILE_ENTRIES,
            _ => false,
        };
        let countdown = u64::from(if has_code && !entry.is_some_and(is_futile) {
            1
        } else {
            (BATCH / cost).min(self.options.osr_threshold / 4).max(1)
        });
        back_edge.data.set(countdown << 32 | (countdown - 1));
        match entry {
            _ if self.heap.budget.is_spent() => Transfer::Poll,
            Some(entry) if has_code => Transfer::EnterLoop(entry),
            _ => Transfer::Interpret,
        }
    }

    fn loop_entry(&mut self, owner: Gc<Target<L>>, header: u32) -> Gc<Target<L>> {
        let index = owner.tree().loop_at(header).expect("a back edge goes to a loop's header");
        if let Some(&Some(entry)) = owner.loop_entries.borrow().get(index) {
            return entry;
        }
        let entry = self.add_target(Role::Loop(owner, index), Box::default(), owner.tree.clone());
        let mut entries = owner.loop_entries.borrow_mut();
        entries.resize(owner.tree().loops.len(), None);
        entries[index] = Some(entry);
        self.heap.touch(owner);
        self.report(Topic::Activity, entry, |_| EventKind::FirstRun);
        entry
    }

    /// Counts the work that a loop entry has done toward its function and the loop around it.
    pub(crate) fn review_loop_run(&mut self, id: CodeId, work: u64, was_unwound: bool) {
        let code = &mut self.codes[id];
        code.futile_entries =
            if was_unwound && work < WORTHWHILE_WORK { code.futile_entries.saturating_add(1) } else { 0 };
        let Role::Loop(owner, index) = code.target.role else { return };
        let loops = &owner.tree().loops;
        let work = u32::try_from(work).unwrap_or(u32::MAX);
        owner.profile.count_iterations(work);
        if let Some(outer) = loops[..index].iter().rev().find(|outer| outer.contains(loops[index].header)) {
            self.loop_entry(owner, outer.header).profile.count_iterations(work);
        }
    }
}
