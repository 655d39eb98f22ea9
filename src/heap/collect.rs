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
//! references to what is still unmarked are cleared, and the rest is swept.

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

/// A collection mostly takes two or three rounds.
const PATIENT_ROUNDS: u32 = 3;

pub(crate) struct Collected {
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
pub(super) struct Marking {
    /// As they were when it began.
    pub old_bytes: usize,
    /// How often it has started from the roots.
    rounds: u32,
}

impl Heap {
    /// The collection that has begun and not ended, if any.
    pub fn collection_under_way(&self) -> Option<Collection> {
        self.marking.as_ref().map(|_| self.tracer.collection)
    }

    /// Marks for a slice, and ends the collection if that was the last. A slice that is whole always is.
    pub(crate) fn collect(&mut self, slice: Slice, roots: &mut impl Roots) -> Collected {
        let is_first = self.marking.is_none();
        if is_first {
            self.begin(slice.collection);
        }
        let work_before = self.tracer.work;
        let is_marked = self.mark(slice.work, roots);
        self.tracer.slice_end = usize::MAX;
        if !is_marked {
            self.wait_for_next_slice();
            let work = self.tracer.work - work_before;
            return Collected { ended: None, work, changed_fields: false, repairs: Vec::new() };
        }
        if !is_first {
            self.tracer.settle();
            if cfg!(debug_assertions) {
                self.tracer.verify(roots);
            }
        }
        let collected = self.end(roots);
        Collected { work: collected.work - work_before, ..collected }
    }

    fn end(&mut self, roots: &mut impl Roots) -> Collected {
        let (collection, live_work) = (self.tracer.collection, self.tracer.work);
        let early = self.revive_for_finalizers(collection);
        let survivors = self.tracer.survivors(true);
        self.clear_weak(&survivors);
        self.tracer.revisits.clear();
        self.tracer.waiting.clear();
        self.tracer.unsettled.clear();
        self.tracer.unread = Vec::new();
        roots.clear_weak(&survivors);
        self.sweep(collection, &survivors);
        self.marking = None;
        self.needless_notes = (0, 0);
        self.review_pace(collection, live_work);
        if collection == Collection::Full {
            self.allowance.review(self.old_bytes() + self.tracer.learned_bytes);
        }
        self.set_trip();
        Collected {
            ended: Some(collection),
            work: self.tracer.work,
            changed_fields: early.changed.get() || survivors.changed.get(),
            repairs: [early.repairs.take(), survivors.repairs.take()].concat(),
        }
    }

    pub(crate) fn stack_maps(&mut self) -> &mut StackMaps {
        &mut self.tracer.stack_maps
    }

    fn begin(&mut self, collection: Collection) {
        self.marking = Some(Marking { old_bytes: self.old_bytes(), rounds: 0 });
        let tracer = &mut self.tracer;
        (tracer.collection, tracer.work) = (collection, 0);
        if collection == Collection::Full {
            tracer.epoch ^= Header::EPOCH;
            tracer.varying_bytes = 0;
            tracer.learned_bytes = 0;
            tracer.gray.clear();
            tracer.stack_maps.forget_seen();
            self.pages.unmark();
            self.remembered.clear();
        }
    }

    /// Says whether all that is reachable is marked. That is so once a round ends in the slice in which it began.
    fn mark(&mut self, work: usize, roots: &mut impl Roots) -> bool {
        let (tracer, marking) = (&mut self.tracer, self.marking.as_mut().expect("a collection has begun"));
        // A program may change objects faster than slices trace them, so the later rounds get longer ones.
        let doublings = marking.rounds.saturating_sub(PATIENT_ROUNDS).min(usize::BITS - 1);
        tracer.slice_end = tracer.work.saturating_add(work.saturating_mul(1 << doublings));
        if !tracer.drain() {
            return false;
        }
        marking.rounds += 1;
        for object in self.remembered.drain(..) {
            if tracer.is_marked(object) {
                object.header().put(Header::WATCHED, true);
                tracer.changed.push(object);
            }
        }
        roots.trace(tracer);
        self.to_finalize.iter().for_each(|&object| tracer.object(object));
        tracer.drain()
    }

    /// Gives what was noted while weak references were cleared ahead of that.
    fn revive_for_finalizers(&mut self, collection: Collection) -> Survivors {
        let survivors = self.tracer.survivors(false);
        let mut unreachable = Vec::new();
        self.finalizable.sweep(collection, |&object| {
            let is_alive = survivors.has(object);
            if !is_alive {
                unreachable.push(object);
            }
            is_alive
        });
        if !unreachable.is_empty() {
            self.clear_weak(&survivors);
            unreachable.iter().for_each(|&object| self.tracer.object(object));
            self.tracer.drain();
            self.to_finalize.extend(unreachable.into_iter().rev());
        }
        survivors
    }

    fn clear_weak(&self, survivors: &Survivors) {
        for &object in &self.tracer.revisits {
            (self.tracer.hooks[object.kind().0 as usize].clear_weak)(object, survivors);
        }
    }

    fn sweep(&mut self, collection: Collection, survivors: &Survivors) {
        self.strings.sweep(survivors);
        let mut unpaged = if collection == Collection::Full { 0 } else { self.pace.unpaged_bytes };
        let hooks = &self.tracer.hooks;
        self.droppable.sweep(collection, |&object| {
            let alive = survivors.has(object);
            if alive {
                unpaged += (hooks[object.kind().0 as usize].outside_bytes)(object);
            } else {
                Heap::drop_object(hooks, object);
            }
            alive
        });
        self.large.sweep(collection, |large| {
            let alive = survivors.has(large.object);
            unpaged += if alive { large.layout.size() } else { 0 };
            alive
        });
        self.pace.unpaged_bytes = unpaged;
        self.pages.sweep();
    }
}
