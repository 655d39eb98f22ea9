//! A collection from start to end.
//!
//! Most objects die young, so the collector is *generational*: a *young* collection judges only the
//! objects made since the last collection, and a *full* one judges all. Either marks what it can reach
//! from the roots and moves nothing. A marked object is *old*, and stays marked until a full collection.
//!
//! Each object's header has two things for this.
//!
//! - Its *epoch* is 0 while it is young, and the heap's epoch, 1 or 2, once it is marked. A full
//!   collection starts by flipping the heap's epoch, which unmarks every object without touching one.
//! - `WATCHED` is set as it is marked. A young collection does not look inside old objects, so it would
//!   miss a young object that only an old one refers to. So the *barrier* after each store tests this
//!   bit. If it is set, the barrier clears it and puts the object in the *remembered set*, which the next
//!   collection traces like a root, setting the bit again.
//!
//! ```text
//!            marked                 stored into
//!   young ----------> old, watched -------------> old, remembered
//!     |                 |      ^---------------------'
//!     | not reached     |          next collection
//!     v                 | not reached by a full collection
//!   free <--------------'
//! ```
//!
//! So between collections this holds: **an old object that refers to a young one is remembered.**
//!
//! Marking is *incremental*: it goes in *slices*, and the program runs between them. The same barrier makes
//! that safe, since it also remembers an object that this collection has traced. A *round* starts from the roots
//! and the remembered objects. Marking is over when a round has ended before the program could change anything.
//! Objects that are made meanwhile start unmarked, and are judged with the rest.
//!
//! A *wide* object, such as a long list, is not remembered for a single store. The barrier marks the value instead.
//!
//! After marking, and in the same pause, unreachable objects with finalizers are marked after all, and queued. Then weak
//! references to what is still unmarked are cleared. Sweeping goes in slices again.

use super::pace::Allocated;
use super::sweep::Quota;
use super::{Header, Heap, Ref, StackMaps, Survivors, Tracer};

/// Which objects a collection judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collection {
    /// Those allocated since the last collection.
    Young,
    /// All.
    Full,
}

/// What refers to the heap from outside it.
pub(crate) trait Roots {
    fn trace(&mut self, tracer: &mut Tracer);
    fn clear_weak(&mut self, survivors: &Survivors);
}

#[derive(Default)]
pub(crate) struct Collected {
    /// The collection, if the slice ended its marking.
    pub marked: Option<Collection>,
    /// The collection, if the slice was its last.
    pub ended: Option<Collection>,
    /// About the number of references that were looked at.
    pub work: usize,
    /// See [`Survivors::note_change`].
    pub changed_fields: bool,
    /// See [`Survivors::ask_for_repair`].
    pub repairs: Vec<Ref>,
}

/// A pause of the program for the collector.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    /// What to begin, unless a collection is under way.
    pub collection: Collection,
    /// About the most references to look at.
    pub work: usize,
}

impl Slice {
    pub fn whole(collection: Collection) -> Slice {
        Slice { collection, work: usize::MAX }
    }
}

/// A collection that is under way.
pub(super) struct Cycle {
    collection: Collection,
    stage: Stage,
    /// As they were when it began.
    pub old_bytes: usize,
}

#[derive(Clone, Copy)]
enum Stage {
    /// A full collection clears the marks of the pages.
    Unmarking,
    /// `slices` is how often the program has run meanwhile.
    Marking { rounds: Rounds, slices: u32 },
    /// The objects that were `judged` took `live_work` to mark.
    Sweeping { judged: Allocated, live_work: usize },
    /// Empty chunks go back to the system.
    Freeing,
}

/// How marking converges. Each round traces what the program changed during the one before.
#[derive(Clone, Copy)]
struct Rounds {
    /// The work that had been done when this round began.
    start: Option<usize>,
    previous_work: usize,
    slice_factor: usize,
}

impl Rounds {
    const FIRST: Rounds = Rounds { start: None, previous_work: usize::MAX, slice_factor: 1 };

    /// A program may change objects as fast as slices trace them. Those then get longer.
    fn begin_next(&mut self, work_so_far: usize) {
        let Some(start) = self.start.replace(work_so_far) else { return };
        let work = work_so_far - start;
        if work >= self.previous_work / 4 * 3 {
            self.slice_factor = self.slice_factor.saturating_mul(2);
        }
        self.previous_work = work;
    }
}

impl Heap {
    /// The collection that has begun and not ended, if any.
    pub fn collection_under_way(&self) -> Option<Collection> {
        self.cycle.as_ref().map(|cycle| cycle.collection)
    }

    /// Works for a slice, and ends the collection if that was the last. A slice that is whole always is.
    pub(crate) fn collect(&mut self, slice: Slice, roots: &mut impl Roots) -> Collected {
        let mut cycle = self.cycle.take().unwrap_or_else(|| self.begin(slice.collection));
        let allowed = slice.work.max(1);
        let mut quota = Quota::new(allowed);
        let mut collected = Collected::default();
        let has_ended = self.advance(&mut cycle, &mut quota, roots, &mut collected);
        collected.work = allowed - quota.left();
        if has_ended {
            collected.ended = Some(cycle.collection);
            self.set_trip();
        } else {
            self.cycle = Some(cycle);
            self.wait_for_next_slice();
        }
        collected
    }

    fn begin(&mut self, collection: Collection) -> Cycle {
        let old_bytes = self.old_bytes();
        if collection == Collection::Full {
            self.pages.begin_unmark();
        }
        Cycle { collection, stage: Stage::Unmarking, old_bytes }
    }

    /// Goes through the stages until the quota is spent. Says whether the last is over.
    fn advance(
        &mut self,
        cycle: &mut Cycle,
        quota: &mut Quota,
        roots: &mut impl Roots,
        collected: &mut Collected,
    ) -> bool {
        let collection = cycle.collection;
        loop {
            cycle.stage = match &mut cycle.stage {
                Stage::Unmarking => {
                    if !self.pages.unmark(quota) {
                        return false;
                    }
                    self.begin_marking(collection);
                    Stage::Marking { rounds: Rounds::FIRST, slices: 0 }
                }
                Stage::Marking { rounds, slices } => {
                    let work_before = self.tracer.work;
                    let is_marked = self.mark(rounds, quota.left(), roots);
                    self.tracer.slice_end = usize::MAX;
                    quota.spend(self.tracer.work - work_before);
                    if !is_marked {
                        *slices = slices.saturating_add(1);
                        return false;
                    }
                    let live_work = self.tracer.work;
                    *collected = self.end_marking(*slices > 0, roots);
                    self.begin_sweep(collection);
                    Stage::Sweeping { judged: self.allocated(), live_work }
                }
                &mut Stage::Sweeping { judged, live_work } => {
                    if !self.sweep(quota) {
                        return false;
                    }
                    cycle.old_bytes = self.old_bytes();
                    self.review_pace(collection, judged, live_work);
                    if collection == Collection::Full {
                        self.allowance.review(cycle.old_bytes + self.tracer.learned_bytes);
                    }
                    Stage::Freeing
                }
                Stage::Freeing => return self.pages.free_retired(quota),
            };
        }
    }

    fn begin_marking(&mut self, collection: Collection) {
        let is_limited = self.limit() != usize::MAX;
        let tracer = &mut self.tracer;
        tracer.provisional = (is_limited && collection == Collection::Full).then(Vec::new);
        tracer.collection = collection;
        tracer.work = 0;
        if collection == Collection::Full {
            tracer.epoch ^= Header::EPOCH;
            tracer.varying_bytes = 0;
            tracer.learned_bytes = 0;
            tracer.gray.clear();
            tracer.stack_maps.forget_seen();
            self.remembered.clear();
        }
    }

    fn end_marking(&mut self, has_program_run: bool, roots: &mut impl Roots) -> Collected {
        if has_program_run {
            self.tracer.settle();
        }
        self.mark_provisional();
        if has_program_run && cfg!(debug_assertions) {
            self.tracer.verify(roots);
        }
        let collection = self.tracer.collection;
        let early = self.revive_for_finalizers(collection);
        let survivors = self.tracer.survivors(true);
        self.clear_weak(&survivors);
        self.tracer.revisits.clear();
        self.tracer.waiting.clear();
        self.tracer.unsettled.clear();
        roots.clear_weak(&survivors);
        self.needless_notes = (0, 0);
        Collected {
            marked: Some(collection),
            changed_fields: early.changed.get() || survivors.changed.get(),
            repairs: [early.repairs.take(), survivors.repairs.take()].concat(),
            ..Collected::default()
        }
    }

    /// Marks from the provisional roots last, to learn how much they alone keep alive.
    fn mark_provisional(&mut self) {
        let Some(mut roots) = self.tracer.provisional.take() else { return };
        roots.retain(|&root| !self.tracer.is_marked(root));
        if roots.is_empty() {
            return self.allowance.excuse(0);
        }
        let before = self.marked_bytes();
        roots.into_iter().for_each(|root| self.tracer.object(root));
        self.tracer.drain();
        self.allowance.excuse(self.marked_bytes() - before);
    }

    /// For a full collection that is marking.
    fn marked_bytes(&self) -> usize {
        let tracer = &self.tracer;
        let large = self.large.iter().filter(|large| tracer.is_marked(large.object));
        let droppable = self.droppable.iter().filter(|&&object| tracer.is_marked(object));
        let outside = droppable.map(|&object| (tracer.hooks[object.kind().0 as usize].outside_bytes)(object));
        let unpaged: usize = large.map(|large| large.layout.size()).chain(outside).sum();
        self.pages.marked_bytes() + unpaged + tracer.varying_bytes + tracer.learned_bytes
    }

    pub(crate) fn stack_maps(&mut self) -> &mut StackMaps {
        &mut self.tracer.stack_maps
    }

    /// Says whether all that is reachable is marked. That is so once a round ends in the slice in which it began.
    fn mark(&mut self, rounds: &mut Rounds, work: usize, roots: &mut impl Roots) -> bool {
        let tracer = &mut self.tracer;
        tracer.slice_end = tracer.work.saturating_add(work.saturating_mul(rounds.slice_factor));
        if !tracer.drain() {
            return false;
        }
        rounds.begin_next(tracer.work);
        std::mem::swap(&mut tracer.changed, &mut self.remembered);
        tracer.provisional.iter_mut().for_each(Vec::clear);
        roots.trace(tracer);
        tracer.drain()
    }

    /// Gives what was noted while weak references were cleared ahead of that.
    fn revive_for_finalizers(&mut self, collection: Collection) -> Survivors {
        let survivors = self.tracer.survivors(false);
        let mut unreachable = Vec::new();
        self.finalizable.begin_sweep(collection);
        while let Some(object) = self.finalizable.next_judged() {
            if survivors.has(object) {
                self.finalizable.keep(object);
            } else {
                unreachable.push(object);
            }
        }
        self.to_finalize.extend(unreachable.into_iter().rev());
        // Those that an earlier collection has queued are no roots either. It may have marked their contents
        // while they were still in use, and left the weak references to those.
        if !self.to_finalize.iter().all(|&object| survivors.has(object)) {
            self.clear_weak(&survivors);
            self.to_finalize.iter().for_each(|&object| self.tracer.object(object));
            self.tracer.drain();
        }
        survivors
    }

    fn clear_weak(&self, survivors: &Survivors) {
        for &object in &self.tracer.revisits {
            (self.tracer.hooks[object.kind().0 as usize].clear_weak)(object, survivors);
        }
    }
}
