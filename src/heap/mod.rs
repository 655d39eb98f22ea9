//! Values, objects and the collector.
//!
//! The collector is generational and does not move objects: one that survives a collection stays
//! marked until the next full one. Allocation never collects. It only trips the next poll.
//!
//! The invariant that barriers keep: a traced object that refers to an unmarked one is remembered.

mod allocate;
mod array;
mod budget;
mod collect;
mod generations;
mod interner;
mod limit;
mod object;
mod pace;
pub(crate) mod pages;
mod shape;
mod stack_map;
mod string;
mod sweep;
#[cfg(test)]
mod tests;
mod tracer;
mod value;

use std::collections::VecDeque;

pub use allocate::OutOfMemory;
pub use array::ValueArray;
pub use collect::Collection;
pub(crate) use collect::{Collected, Roots, Slice};
pub use object::{Assumption, Gc, Header, Kind, Object, Ref, Trace, Variable};
pub use shape::Shape;
pub(crate) use stack_map::{FunctionHome, MappedFrame, StackMap, StackMaps};
pub use string::Str;
pub use tracer::{Survivors, Tracer};
pub use value::{Tag, Value};

use generations::Generations;

/// One engine's objects.
#[repr(C)]
pub struct Heap {
    pub(crate) budget: budget::Budget,
    /// Budget that was not spent, but dropped to bring a collection on.
    pub(crate) forfeited_budget: u64,
    pub(crate) pages: pages::Pages,
    large: Generations<allocate::Large>,
    droppable: Generations<Ref>,
    finalizable: Generations<Ref>,
    /// Unreachable objects that await their finalizers, in the order to run them.
    to_finalize: VecDeque<Ref>,
    remembered: Vec<Ref>,
    strings: interner::Interner,
    /// The collection that has begun, and not ended.
    cycle: Option<collect::Cycle>,
    /// The wide object that was last given a marked value, and how often that has happened in a row.
    needless_notes: (usize, u32),
    pace: pace::Pace,
    allowance: limit::Allowance,
    tracer: Tracer,
}

impl Heap {
    pub(crate) fn new() -> Heap {
        let mut heap = Heap {
            budget: Default::default(),
            forfeited_budget: 0,
            pages: Default::default(),
            large: Generations::new(),
            droppable: Generations::new(),
            finalizable: Generations::new(),
            to_finalize: VecDeque::new(),
            remembered: Vec::new(),
            strings: Default::default(),
            cycle: None,
            needless_notes: (0, 0),
            pace: pace::Pace::new(),
            allowance: limit::Allowance::new(usize::MAX),
            tracer: Tracer::new(),
        };
        heap.register::<Shape>();
        heap.register::<Variable>();
        heap.register::<ValueArray>();
        heap
    }

    /// Makes the collector call `T`'s hooks. Do it before allocating a `T`.
    pub fn register<T: Object>(&mut self) {
        self.tracer.hooks[T::KIND.0 as usize] = object::Hooks::of::<T>();
    }

    /// Call this after storing `value` in `object`.
    #[inline(always)]
    pub fn barrier(&mut self, object: impl Into<Ref>, value: Value) {
        let object = object.into();
        if let Some(value) = value.as_ref().filter(|_| object.header().has(Header::WATCHED)) {
            self.note_store(object, value);
        }
    }

    /// Call this after storing any references, strong or weak, in `object`.
    #[inline(always)]
    pub fn touch(&mut self, object: impl Into<Ref>) {
        let object = object.into();
        if object.header().has(Header::WATCHED) {
            self.remember(object);
        }
    }

    /// Call this after moving references about within `object`, which may have been traced only in part.
    #[inline]
    pub(crate) fn note_reordering(&mut self, object: impl Into<Ref>) {
        if self.tracer.has_unfinished() {
            self.touch(object);
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) extern "C" fn remember(&mut self, object: Ref) {
        object.header().put(Header::WATCHED, false);
        self.remembered.push(object);
    }

    /// Marking one value is cheaper than tracing a wide object again, unless values keep moving about in it.
    #[cold]
    #[inline(never)]
    pub(crate) extern "C" fn note_store(&mut self, object: Ref, value: Ref) {
        const MAX_NEEDLESS_NOTES: u32 = 1 << 14;
        if !object.header().has(Header::WIDE) {
            return self.remember(object);
        }
        if !self.tracer.is_marked(value) {
            return self.tracer.object(value);
        }
        let (latest, count) = self.needless_notes;
        let count = if latest == object.address() { count + 1 } else { 1 };
        self.needless_notes = (object.address(), count);
        if count >= MAX_NEEDLESS_NOTES {
            self.remember(object);
        }
    }

    /// Asks for the object to be handed to [`Heap::next_to_finalize`] once it is unreachable.
    pub fn finalize_later(&mut self, object: impl Into<Ref>) {
        let object = object.into();
        if !object.header().has(Header::FINALIZABLE) {
            object.header().put(Header::FINALIZABLE, true);
            self.finalizable.push(object);
        }
    }

    /// The next object whose finalizer should run: the last registered comes first.
    pub fn next_to_finalize(&mut self) -> Option<Ref> {
        let object = self.to_finalize.pop_front()?;
        object.header().put(Header::FINALIZABLE, false);
        Some(object)
    }

    /// Whether [`Heap::next_to_finalize`] has anything to give.
    pub fn has_pending_finalizers(&self) -> bool {
        !self.to_finalize.is_empty()
    }

    /// Makes the finalizer of every finalizable object due, for an engine that is closing.
    pub fn finalize_all(&mut self) {
        self.to_finalize.extend(self.finalizable.drain().rev());
    }

    /// The former name of [`Heap::next_to_finalize`].
    #[deprecated(note = "use `Heap::next_to_finalize`")]
    pub fn next_doomed(&mut self) -> Option<Ref> {
        self.next_to_finalize()
    }

    /// The former name of [`Heap::has_pending_finalizers`].
    #[deprecated(note = "use `Heap::has_pending_finalizers`")]
    pub fn has_doomed(&self) -> bool {
        self.has_pending_finalizers()
    }

    /// The former name of [`Heap::finalize_all`].
    #[deprecated(note = "use `Heap::finalize_all`")]
    pub fn doom_all(&mut self) {
        self.finalize_all();
    }
}
