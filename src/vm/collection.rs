//! Collecting garbage: the engine's roots, and what follows a collection.

use super::{Activity, CodeId, Jit, Language, Reporter, Runs, Stacks, Targets, Vm};
use crate::events::Cause;
use crate::heap::{Collected, Collection, OutOfMemory, Roots, Slice, Survivors, Tracer};

struct EngineRoots<'a, L: Language> {
    language: &'a L,
    stacks: &'a mut Stacks<L>,
    runs: &'a Runs<L>,
    targets: &'a Targets<L>,
    jit: &'a mut Jit<L>,
    reporter: &'a mut Reporter<L>,
    /// The code that names an object which has died.
    broken: Vec<CodeId>,
}

impl<L: Language> Roots for EngineRoots<'_, L> {
    fn trace(&mut self, tracer: &mut Tracer) {
        self.language.trace(tracer);
        self.stacks.trace(tracer);
        self.runs.trace(tracer);
        self.targets.trace(tracer);
    }

    fn clear_weak(&mut self, survivors: &Survivors) {
        self.language.clear_weak(survivors);
        self.reporter.summarize_dead(survivors);
        self.jit.unrecorded.take_if(|unrecorded| !survivors.has(unrecorded.target));
        self.broken = self.jit.codes.sweep(survivors);
    }
}

impl<L: Language> Vm<L> {
    /// Collects garbage. All live values must be on the guest stack, below its top, or reachable
    /// from the language's state.
    pub fn collect(&mut self, collection: Collection) {
        self.collect_whole(collection);
        self.ask_for_finalizers();
    }

    /// Marks about this many references of the collection that is under way, or else of a new full one.
    /// Says whether that has ended a full one. Live values must be where [`Vm::collect`] finds them.
    pub fn collect_in_part(&mut self, references: usize) -> bool {
        let collected = self.take_slice(Slice { collection: Collection::Full, work: references });
        self.ask_for_finalizers();
        collected.ended == Some(Collection::Full)
    }

    fn ask_for_finalizers(&self) {
        if self.heap.has_pending_finalizers() {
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
    pub(crate) fn has_no_room(&mut self) -> bool {
        self.heap.is_over_limit() && self.make_room().is_err()
    }

    pub(crate) fn collect_due(&mut self, extra: Option<Slice>) -> Option<Collected> {
        let slice = self.heap.due().or(extra)?;
        if slice.work < usize::MAX {
            return Some(self.timed_pause(|vm| vm.take_slice(slice)));
        }
        let mut collected = self.collect_whole(slice.collection);
        if slice.collection == Collection::Young && self.heap.is_over_limit() {
            collected.changed_fields |= self.collect_whole(Collection::Full).changed_fields;
        }
        Some(collected)
    }

    /// A collection that is under way has marked what may have died since, so another follows it.
    fn collect_whole(&mut self, collection: Collection) -> Collected {
        let earlier = self.heap.collection_under_way().map(|earlier| self.take_slice(Slice::whole(earlier)));
        let mut collected = self.take_slice(Slice::whole(collection));
        collected.changed_fields |= earlier.is_some_and(|earlier| earlier.changed_fields);
        collected
    }

    fn take_slice(&mut self, slice: Slice) -> Collected {
        self.timed(Activity::Collector, |vm| vm.collect_and_repair(slice))
    }

    fn collect_and_repair(&mut self, slice: Slice) -> Collected {
        let Vm { language, stacks, runs, targets, jit, reporter, .. } = self;
        let mut roots = EngineRoots { language, stacks, runs, targets, jit, reporter, broken: Vec::new() };
        let collected = self.heap.collect(slice, &mut roots);
        roots.broken.into_iter().for_each(|id| self.invalidate(id, &Cause::ObjectCollected));
        collected.repairs.iter().for_each(|&object| L::repair(self, object));
        if collected.marked == Some(Collection::Full) {
            self.jit.codes.free_unused(self.heap.stack_maps());
        }
        self.publish_stack();
        self.report_summaries();
        self.stats.collections += u64::from(collected.ended.is_some());
        collected
    }
}
