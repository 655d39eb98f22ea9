//! Giving back what a collection has not marked, a slice at a time.
//!
//! Each step is counted as so many references of marking, which is the unit of a slice's work. Whatever reads dead
//! objects comes before the step that lets their memory be used again.

use super::{Collection, Heap};

const WORK_PER_DROP: usize = 24;
/// Freeing a large block returns its pages to the system.
const FREED_BYTES_PER_WORK: usize = 256;

/// What a slice may still do.
pub(super) struct Quota(usize);

impl Quota {
    pub fn new(work: usize) -> Quota {
        Quota(work)
    }

    pub fn spend(&mut self, work: usize) {
        self.0 = self.0.saturating_sub(work);
    }

    pub fn spend_on_freeing(&mut self, bytes: usize) {
        self.spend(WORK_PER_DROP + bytes / FREED_BYTES_PER_WORK);
    }

    pub fn left(&self) -> usize {
        self.0
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

impl Heap {
    /// From here on, new objects lie apart from those that the collection judges.
    pub(super) fn begin_sweep(&mut self, collection: Collection) {
        self.strings.begin_sweep();
        self.droppable.begin_sweep(collection);
        self.large.begin_sweep(collection);
        self.pages.begin_sweep();
        if collection == Collection::Full {
            self.pace.unpaged_bytes = 0;
        }
    }

    /// Says whether all is swept.
    pub(super) fn sweep(&mut self, quota: &mut Quota) -> bool {
        self.strings.sweep(&self.tracer.survivors(true), quota)
            && self.sweep_droppable(quota)
            && self.sweep_large(quota)
            && self.pages.sweep(quota)
    }

    fn sweep_droppable(&mut self, quota: &mut Quota) -> bool {
        let hooks = &self.tracer.hooks;
        while !quota.is_spent() {
            let Some(object) = self.droppable.next_judged() else { return true };
            if self.tracer.is_marked(object) {
                quota.spend(2);
                self.pace.unpaged_bytes += (hooks[object.kind().0 as usize].outside_bytes)(object);
                self.droppable.keep(object);
            } else {
                quota.spend(WORK_PER_DROP);
                Heap::drop_object(hooks, object);
            }
        }
        false
    }

    fn sweep_large(&mut self, quota: &mut Quota) -> bool {
        while !quota.is_spent() {
            let Some(large) = self.large.next_judged() else { return true };
            if self.tracer.is_marked(large.object) {
                quota.spend(2);
                self.pace.unpaged_bytes += large.layout.size();
                self.large.keep(large);
            } else {
                quota.spend_on_freeing(large.layout.size());
            }
        }
        false
    }
}
