//! When the next collection or slice of marking is due, and how much it does.

use super::{Collection, Heap, Slice};

/// Small enough to stay in the processor's cache.
const MIN_NURSERY_BYTES: usize = 2 << 20;
/// Survivors and long rescans make a young collection dear, so the next waits in proportion.
const NURSERY_BYTES_PER_WORK: usize = 64;
/// A heap below this is quick to collect in full, so it need not keep more old garbage.
const MIN_FULL_GROWTH_BYTES: usize = 2 << 20;
/// Old garbage may have finalizers, so a full collection comes even if the heap does not grow.
const TURNOVERS_PER_FULL: u64 = 32;
/// By how much the host's memory behind old objects may grow, at least, before a full collection.
const MIN_HOST_GROWTH_BYTES: u64 = 32 << 20;
/// The work of a slice, in references, which takes about half a millisecond.
const SLICE_WORK: usize = 20_000;
/// What is allocated between two slices. A reference stands for about 12 bytes of a heap, so marking goes
/// four times as fast as allocation.
const SLICE_BYTES: usize = 60 << 10;
const MAX_JOINED_SLICES: usize = 3;

/// The young bytes at some moment.
#[derive(Clone, Copy)]
pub(super) struct Allocated {
    young_bytes: usize,
    idle_bytes: usize,
}

pub(super) struct Pace {
    young_bytes: usize,
    /// The part of that which only moves the clock, and is not the guest's memory.
    idle_bytes: usize,
    nursery_bytes: usize,
    /// The young bytes at the latest slice.
    sliced_bytes: usize,
    /// The young bytes past which a poll is due, to collect or to apply the limit.
    trip_bytes: usize,
    /// In old large objects, and outside the heap on behalf of old objects.
    pub unpaged_bytes: usize,
    bytes_after_full: usize,
    allocated_since_full: u64,
    /// See [`Heap::set_host_bytes`], and the least that it has been since the last full collection.
    host_bytes: u64,
    least_host_bytes: u64,
    /// By how much the old objects may grow between two full collections.
    growth_percentage: u32,
    /// Scales the work of a slice.
    speed_percentage: u32,
    stopped: bool,
}

impl Pace {
    pub fn new() -> Pace {
        Pace {
            young_bytes: 0,
            idle_bytes: 0,
            nursery_bytes: MIN_NURSERY_BYTES,
            sliced_bytes: 0,
            trip_bytes: MIN_NURSERY_BYTES,
            unpaged_bytes: 0,
            bytes_after_full: 0,
            allocated_since_full: 0,
            host_bytes: 0,
            least_host_bytes: 0,
            growth_percentage: 100,
            speed_percentage: 100,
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
        let counted = (self.old_bytes() + self.tracer.learned_bytes).saturating_sub(self.allowance.excused);
        let room = self.allowance.tolerated.saturating_sub(counted);
        self.pace.trip_bytes = self.due_bytes().min(room);
    }

    /// The young bytes past which the collector has work to do.
    fn due_bytes(&self) -> usize {
        match self.cycle {
            _ if self.pace.stopped => usize::MAX,
            Some(_) => self.pace.sliced_bytes.saturating_add(SLICE_BYTES),
            None => self.pace.nursery_bytes,
        }
    }

    pub(super) fn wait_for_next_slice(&mut self) {
        self.pace.sliced_bytes = self.pace.young_bytes;
        self.set_trip();
    }

    /// Sets by how much the heap may grow between two full collections, and how fast they mark beside
    /// allocation. Both are percentages, and 100 at first. Marking never slows below half of that.
    pub fn set_pace(&mut self, growth: u32, speed: u32) {
        (self.pace.growth_percentage, self.pace.speed_percentage) = (growth, speed.max(50));
    }

    /// Brings the next collection nearer without counting as memory in use.
    pub(crate) fn advance_clock(&mut self, bytes: usize) {
        self.pace.idle_bytes = self.pace.idle_bytes.saturating_add(bytes);
        self.charge(bytes);
    }

    /// Says how much of the host's memory the objects keep alive. That sets the pace, but no limit counts it.
    pub(crate) fn set_host_bytes(&mut self, bytes: u64) {
        let grown = bytes.saturating_sub(std::mem::replace(&mut self.pace.host_bytes, bytes));
        self.pace.least_host_bytes = self.pace.least_host_bytes.min(bytes);
        self.advance_clock(grown.min(self.pace.nursery_bytes as u64) as usize);
    }

    /// The bytes in use, garbage that has not been collected included.
    pub fn bytes_in_use(&self) -> usize {
        let young_bytes = self.pace.young_bytes - self.pace.idle_bytes;
        (self.old_bytes() + young_bytes).saturating_sub(self.pages.unused_run_bytes())
    }

    pub(super) fn old_bytes(&self) -> usize {
        // A full collection counts afresh.
        if let Some(cycle) = &self.cycle {
            return cycle.old_bytes;
        }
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

    pub(crate) fn due(&self) -> Option<Slice> {
        let pace = &self.pace;
        if self.is_settling() {
            return Some(Slice::whole(Collection::Full));
        }
        if self.is_over_limit() {
            return Some(Slice::whole(Collection::Young));
        }
        if pace.young_bytes <= self.due_bytes() {
            return None;
        }
        let growth = pace.bytes_after_full as u64 * u64::from(pace.growth_percentage) / 100;
        let growth = growth.max(MIN_FULL_GROWTH_BYTES as u64);
        let host_growth = growth.max(pace.least_host_bytes).max(MIN_HOST_GROWTH_BYTES);
        let is_full = self.old_bytes() as u64 > pace.bytes_after_full as u64 + growth
            || pace.host_bytes > pace.least_host_bytes + host_growth
            || pace.allocated_since_full > TURNOVERS_PER_FULL * growth;
        // A large allocation pays for a few of the slices that it has passed, and for all once the heap has doubled.
        let passed = 1 + (pace.young_bytes - self.due_bytes()) / SLICE_BYTES;
        let slices = if pace.young_bytes > self.old_bytes() { passed } else { passed.min(MAX_JOINED_SLICES) };
        Some(Slice {
            collection: if is_full { Collection::Full } else { Collection::Young },
            work: (SLICE_WORK / 100).saturating_mul(pace.speed_percentage as usize).saturating_mul(slices),
        })
    }

    pub(super) fn allocated(&self) -> Allocated {
        Allocated { young_bytes: self.pace.young_bytes, idle_bytes: self.pace.idle_bytes }
    }

    /// `work` is what it took to mark the reachable objects, among those that were `judged`.
    pub(super) fn review_pace(&mut self, collection: Collection, judged: Allocated, work: usize) {
        let old_bytes = self.old_bytes();
        let pace = &mut self.pace;
        pace.idle_bytes -= judged.idle_bytes;
        pace.young_bytes -= judged.young_bytes;
        pace.allocated_since_full += judged.young_bytes as u64;
        if collection == Collection::Full {
            (pace.bytes_after_full, pace.allocated_since_full) = (old_bytes, 0);
            pace.least_host_bytes = pace.host_bytes;
            self.pages.retire(old_bytes.max(MIN_FULL_GROWTH_BYTES) + pace.nursery_bytes);
        } else {
            let wanted = work.saturating_mul(NURSERY_BYTES_PER_WORK);
            let ceiling = (old_bytes / 2).max(8 * MIN_NURSERY_BYTES);
            pace.nursery_bytes = ((pace.nursery_bytes + wanted.min(ceiling)) / 2).max(MIN_NURSERY_BYTES);
        }
    }
}
