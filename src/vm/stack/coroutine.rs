//! Coroutines. The running one's stack is moved into the engine, where the interpreter finds it.

use std::cell::{Cell, RefCell};

use crate::heap::{Gc, Kind, Object, Tag, Tracer, Value};
use crate::vm::{Language, Thread, Vm};

/// Where a coroutine stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CoroutineStatus {
    /// Not yet started, or waiting in a yield.
    Suspended,
    /// It is the one running.
    Running,
    /// Waiting for a coroutine that it resumed.
    Normal,
    /// It has returned.
    Finished,
    /// An error ended it. Its frames remain, with the error on top of its stack.
    Failed,
}

/// A guest stack that can be suspended.
pub struct Coroutine<L: Language> {
    pub(crate) thread: RefCell<Thread<L>>,
    pub(crate) status: Cell<CoroutineStatus>,
    pub(crate) resumer: Cell<Option<Gc<Coroutine<L>>>>,
    /// Of a run's root: whether a guest may have it, so that it cannot serve another run.
    pub(crate) is_known: Cell<bool>,
    /// What the heap counts for its stack and frames.
    counted_bytes: Cell<usize>,
}

impl<L: Language> Coroutine<L> {
    /// Where it stands.
    #[inline]
    pub fn status(&self) -> CoroutineStatus {
        self.status.get()
    }

    /// Whether another coroutine is waiting for it, so that it has somewhere to yield to.
    #[inline]
    pub fn has_resumer(&self) -> bool {
        self.resumer.get().is_some()
    }
}

impl<L: Language> Object for Coroutine<L> {
    const KIND: Kind = Kind::COROUTINE;
    const TAG: Tag = Tag::COROUTINE;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        let mut thread = this.thread.borrow_mut();
        thread.trace(tracer);
        tracer.count_varying(&this.counted_bytes, thread.bytes());
        tracer.optional(this.resumer.get());
    }
}

impl<L: Language> Vm<L> {
    /// A suspended coroutine that calls `function` when it is first resumed.
    pub fn new_coroutine(&mut self, function: Value) -> Gc<Coroutine<L>> {
        let coroutine = Coroutine {
            thread: RefCell::default(),
            status: CoroutineStatus::Suspended.into(),
            resumer: None.into(),
            is_known: false.into(),
            counted_bytes: 0.into(),
        };
        let coroutine = self.heap.allocate(coroutine);
        self.restart(coroutine, Some(function));
        coroutine
    }

    /// Drops the frames of a coroutine that is neither running nor normal. It will call
    /// `function` when resumed, or without one is finished.
    pub fn restart(&mut self, coroutine: Gc<Coroutine<L>>, function: Option<Value>) {
        const FIRST_SLOTS: usize = 16;
        assert!(!matches!(coroutine.status(), CoroutineStatus::Running | CoroutineStatus::Normal));
        let mut thread = Thread::default();
        if let Some(function) = function {
            thread.stack = vec![Value::NIL; FIRST_SLOTS];
            (thread.stack[0], thread.top) = (function, 1);
            self.heap.charge(FIRST_SLOTS * size_of::<Value>());
        }
        coroutine.thread.replace(thread);
        coroutine.status.set(if function.is_some() {
            CoroutineStatus::Suspended
        } else {
            CoroutineStatus::Finished
        });
        self.heap.touch(coroutine);
    }

    /// The running coroutine, as a value that a guest may keep.
    pub fn reveal_running(&self) -> Gc<Coroutine<L>> {
        self.running().is_known.set(true);
        self.running()
    }

    /// The running coroutine. Once a run has ended, its root may serve another.
    #[inline]
    pub fn running(&self) -> Gc<Coroutine<L>> {
        self.running.expect("guest code is running")
    }

    /// Lends any coroutine's stack and frames.
    pub fn with_thread<T>(
        &mut self,
        coroutine: Gc<Coroutine<L>>,
        use_it: impl FnOnce(&mut Thread<L>) -> T,
    ) -> T {
        if self.running == Some(coroutine) {
            return use_it(&mut self.thread);
        }
        self.heap.touch(coroutine);
        use_it(&mut coroutine.thread.borrow_mut())
    }

    /// Changes whose stack is in the engine, and nothing else.
    #[inline]
    pub(crate) fn switch_to(&mut self, next: Option<Gc<Coroutine<L>>>) {
        if self.running != next {
            self.exchange_threads(next);
        }
    }

    fn exchange_threads(&mut self, next: Option<Gc<Coroutine<L>>>) {
        // One side of each swap is an empty thread.
        if let Some(previous) = std::mem::replace(&mut self.running, next) {
            self.thread.swap(&mut previous.thread.borrow_mut());
            self.heap.touch(previous);
        }
        if let Some(next) = next {
            self.thread.swap(&mut next.thread.borrow_mut());
            self.heap.touch(next);
        }
        self.publish_stack();
    }

    /// Switches, taking the top `count` values along. Gives their new position.
    #[inline(always)]
    pub(crate) fn switch_with(
        &mut self,
        next: Gc<Coroutine<L>>,
        count: usize,
        leaving_as: CoroutineStatus,
    ) -> usize {
        let previous = self.running();
        previous.status.set(leaving_as);
        next.status.set(CoroutineStatus::Running);
        let mut source = previous.thread.borrow_mut();
        self.thread.swap(&mut source);
        self.thread.swap(&mut next.thread.borrow_mut());
        self.running = Some(next);
        self.heap.touch(previous);
        self.heap.touch(next);
        self.publish_stack();
        let (first, end) = (self.top(), source.top);
        source.stack[end - count..end].iter().for_each(|&value| self.push(value));
        if leaving_as != CoroutineStatus::Failed {
            source.top -= count;
        }
        first
    }
}
