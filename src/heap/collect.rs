//! A collection from start to end, and when the next one is due.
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
//! After marking, unreachable objects with finalizers are marked after all, and queued. Then weak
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

pub(crate) struct Collected {
    /// About the number of references that were looked at.
    pub work: usize,
    /// See [`Survivors::note_change`].
    pub changed_fields: bool,
    /// See [`Survivors::ask_for_repair`].
    pub repairs: Vec<Ref>,
}

/// Small enough to stay in the processor's cache.
const MIN_NURSERY_BYTES: usize = 2 << 20;
/// Survivors and long rescans make a young collection dear, so the next waits in proportion.
const NURSERY_BYTES_PER_WORK: usize = 64;
/// A heap below this is quick to collect in full, so it need not keep more old garbage.
const MIN_FULL_GROWTH_BYTES: usize = 2 << 20;
/// Old garbage may have finalizers, so a full collection comes even if the heap does not grow.
const TURNOVERS_PER_FULL: u64 = 32;

pub(super) struct Pace {
    young_bytes: usize,
    /// The part of that which only moves the clock, and is not the guest's memory.
    idle_bytes: usize,
    nursery_bytes: usize,
    /// The young bytes past which a poll is due, to collect or to apply the limit.
    trip_bytes: usize,
    /// In old large objects, and outside the heap on behalf of old objects.
    unpaged_bytes: usize,
    bytes_after_full: usize,
    allocated_since_full: u64,
    stopped: bool,
}

impl Pace {
    pub fn new() -> Pace {
        Pace {
            young_bytes: 0,
            idle_bytes: 0,
            nursery_bytes: MIN_NURSERY_BYTES,
            trip_bytes: MIN_NURSERY_BYTES,
            unpaged_bytes: 0,
            bytes_after_full: 0,
            allocated_since_full: 0,
            stopped: false,
        }
    }
}

impl Heap {
    /// Counts work toward the next poll, for code that has only the heap. See [`Vm::spend`](crate::runtime::Vm::spend).
    #[inline]
    pub fn spend(&self, units: u32) {
        self.budget.spend(units);
    }

    /// Counts newly used memory toward the next collection.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.pace.young_bytes = self.pace.young_bytes.saturating_add(bytes);
        if self.pace.young_bytes > self.pace.trip_bytes {
            self.forfeited_budget += (self.budget.left() + 1).max(0) as u64;
            self.budget.exhaust();
        }
    }

    pub(super) fn set_trip(&mut self) {
        let nursery_bytes = if self.pace.stopped { usize::MAX } else { self.pace.nursery_bytes };
        let room = self.allowance.tolerated.saturating_sub(self.old_bytes() + self.tracer.learned_bytes);
        self.pace.trip_bytes = nursery_bytes.min(room);
    }

    /// Brings the next collection nearer without counting as memory in use.
    pub(crate) fn advance_clock(&mut self, bytes: usize) {
        self.pace.idle_bytes = self.pace.idle_bytes.saturating_add(bytes);
        self.charge(bytes);
    }

    /// The bytes in use, garbage that has not been collected included.
    pub fn bytes_in_use(&self) -> usize {
        let young_bytes = self.pace.young_bytes - self.pace.idle_bytes;
        (self.old_bytes() + young_bytes).saturating_sub(self.pages.unused_run_bytes())
    }

    fn old_bytes(&self) -> usize {
        self.pages.live_bytes()
            + self.pace.unpaged_bytes
            + self.tracer.varying_bytes
            + self.strings.old_bytes()
    }

    /// Whether polls collect.
    pub fn is_automatic(&self) -> bool {
        !self.pace.stopped
    }

    /// Lets polls collect, or stops them.
    pub fn set_automatic(&mut self, automatic: bool) {
        self.pace.stopped = !automatic;
        self.set_trip();
    }

    pub(crate) fn due(&self) -> Option<Collection> {
        let pace = &self.pace;
        if self.is_settling() {
            return Some(Collection::Full);
        }
        if self.is_over_limit() {
            return Some(Collection::Young);
        }
        if pace.stopped || pace.young_bytes <= pace.nursery_bytes {
            return None;
        }
        let growth = pace.bytes_after_full.max(MIN_FULL_GROWTH_BYTES);
        let full = self.old_bytes() > pace.bytes_after_full + growth
            || pace.allocated_since_full > TURNOVERS_PER_FULL * growth as u64;
        Some(if full { Collection::Full } else { Collection::Young })
    }

    pub(crate) fn collect(&mut self, collection: Collection, roots: &mut impl Roots) -> Collected {
        self.mark(collection, roots);
        let early = self.revive_for_finalizers(collection);
        let survivors = self.tracer.survivors(true);
        self.clear_weak(&survivors);
        self.tracer.revisits.clear();
        self.tracer.waiting.clear();
        roots.clear_weak(&survivors);
        self.sweep(collection, &survivors);
        self.set_pace(collection);
        if collection == Collection::Full {
            self.allowance.review(self.old_bytes() + self.tracer.learned_bytes);
        }
        self.set_trip();
        Collected {
            work: self.tracer.work,
            changed_fields: early.changed.get() || survivors.changed.get(),
            repairs: [early.repairs.take(), survivors.repairs.take()].concat(),
        }
    }

    pub(crate) fn stack_maps(&mut self) -> &mut StackMaps {
        &mut self.tracer.stack_maps
    }

    fn mark(&mut self, collection: Collection, roots: &mut impl Roots) {
        let tracer = &mut self.tracer;
        (tracer.collection, tracer.work) = (collection, 0);
        if collection == Collection::Full {
            tracer.epoch ^= Header::EPOCH;
            tracer.varying_bytes = 0;
            tracer.learned_bytes = 0;
            self.pages.unmark();
            self.remembered.clear();
        }
        for object in self.remembered.drain(..) {
            object.header().put(Header::WATCHED, true);
            tracer.gray.push(object);
        }
        roots.trace(tracer);
        self.to_finalize.iter().for_each(|&object| tracer.object(object));
        tracer.drain();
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

    fn set_pace(&mut self, collection: Collection) {
        let old_bytes = self.old_bytes();
        let pace = &mut self.pace;
        pace.idle_bytes = 0;
        pace.allocated_since_full += std::mem::take(&mut pace.young_bytes) as u64;
        if collection == Collection::Full {
            (pace.bytes_after_full, pace.allocated_since_full) = (old_bytes, 0);
            self.pages.release(old_bytes.max(MIN_FULL_GROWTH_BYTES) + pace.nursery_bytes);
        } else {
            let wanted = self.tracer.work.saturating_mul(NURSERY_BYTES_PER_WORK);
            let ceiling = (old_bytes / 2).max(8 * MIN_NURSERY_BYTES);
            pace.nursery_bytes = ((pace.nursery_bytes + wanted.min(ceiling)) / 2).max(MIN_NURSERY_BYTES);
        }
    }
}
