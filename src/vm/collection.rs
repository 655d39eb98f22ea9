//! Collecting garbage: the engine's roots, and what follows a collection.

use super::{Activity, CodeId, Jit, Language, Reporter, Runs, Stacks, Targets, Vm};
use crate::events::Cause;
use crate::heap::{Collected, Collection, OutOfMemory, Roots, Survivors, Tracer};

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
        self.broken = self.jit.codes.sweep(survivors);
    }
}

impl<L: Language> Vm<L> {
    /// Collects garbage. All live values must be on the guest stack, below its top, or reachable
    /// from the language's state.
    pub fn collect(&mut self, collection: Collection) {
        self.collect_now(collection);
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

    pub(crate) fn collect_due(&mut self, extra: Option<Collection>) -> Option<Collected> {
        let collection = self.heap.due().or(extra)?;
        let mut collected = self.collect_now(collection);
        if collection == Collection::Young && self.heap.is_over_limit() {
            collected.changed_fields |= self.collect_now(Collection::Full).changed_fields;
        }
        Some(collected)
    }

    fn collect_now(&mut self, collection: Collection) -> Collected {
        self.timed(Activity::Collector, |vm| vm.collect_and_repair(collection))
    }

    fn collect_and_repair(&mut self, collection: Collection) -> Collected {
        if collection == Collection::Full {
            self.heap.stack_maps().forget_seen();
        }
        let Vm { language, stacks, runs, targets, jit, reporter, .. } = self;
        let mut roots = EngineRoots { language, stacks, runs, targets, jit, reporter, broken: Vec::new() };
        let collected = self.heap.collect(collection, &mut roots);
        roots.broken.into_iter().for_each(|id| self.invalidate(id, &Cause::ObjectCollected));
        collected.repairs.iter().for_each(|&object| L::repair(self, object));
        if collection == Collection::Full {
            self.jit.codes.free_unused(self.heap.stack_maps());
        }
        self.publish_stack();
        self.report_summaries();
        self.stats.collections += 1;
        collected
    }
}
