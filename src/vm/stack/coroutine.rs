//! Coroutines. The running one's stack is moved into the engine, where the interpreter finds it.

use std::cell::{Cell, RefCell};

use crate::heap::{Gc, Kind, Object, Ref, Tag, Tracer, Value};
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
    /// Empty while it runs.
    pub(crate) thread: RefCell<Box<Thread<L>>>,
    pub(crate) status: Cell<CoroutineStatus>,
    pub(crate) resumer: Cell<Option<Gc<Coroutine<L>>>>,
    /// Of a run's root: whether a guest may have it, so that it cannot serve another run.
    pub(crate) is_known: Cell<bool>,
    /// An object that the language keeps with it. Call `Heap::touch` after setting it.
    pub(crate) companion: Cell<Option<Ref>>,
    /// What the heap counts for its stack and frames.
    counted_bytes: Cell<usize>,
}

impl<L: Language> Coroutine<L> {
    /// Where it stands.
    #[inline]
    pub fn status(&self) -> CoroutineStatus {
        self.status.get()
    }

    /// Frees the stack and the frames of one that is not running.
    pub(crate) fn drop_stack(&self) {
        **self.thread.borrow_mut() = Thread::default();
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
        tracer.optional(this.companion.get());
    }
}

/// The running coroutine. Its stack and frames are moved here, where the interpreter and compiled code find them.
pub(crate) struct Stacks<L: Language> {
    /// Boxed, so that a switch moves one pointer.
    pub thread: Box<Thread<L>>,
    pub running: Option<Gc<Coroutine<L>>>,
    /// The compiled activations that a tail call has entered, as no frame says so: each one's coroutine,
    /// and the position at which it was called. They nest as on the host's stack.
    pub tail_calls: Vec<(Gc<Coroutine<L>>, usize)>,
}

impl<L: Language> Stacks<L> {
    pub fn new() -> Self {
        Stacks { thread: Box::default(), running: None, tail_calls: Vec::new() }
    }

    pub fn trace(&mut self, tracer: &mut Tracer) {
        self.thread.trace(tracer);
        tracer.optional(self.running);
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
            companion: None.into(),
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
        // A debugger goes on watching it, as its variables are closed.
        thread.observation = coroutine.thread.borrow().observation;
        if let Some(function) = function {
            thread.stack = vec![Value::NIL; FIRST_SLOTS];
            (thread.stack[0], thread.top) = (function, 1);
            self.heap.charge(FIRST_SLOTS * size_of::<Value>());
        }
        **coroutine.thread.borrow_mut() = thread;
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
        self.stacks.running.expect("guest code is running")
    }

    /// Lends any coroutine's stack and frames.
    pub fn with_thread<T>(
        &mut self,
        coroutine: Gc<Coroutine<L>>,
        use_it: impl FnOnce(&mut Thread<L>) -> T,
    ) -> T {
        if self.stacks.running == Some(coroutine) {
            return use_it(&mut self.stacks.thread);
        }
        self.heap.touch(coroutine);
        use_it(&mut coroutine.thread.borrow_mut())
    }

    /// Changes whose stack is in the engine, and nothing else.
    #[inline]
    pub(crate) fn switch_to(&mut self, next: Option<Gc<Coroutine<L>>>) {
        if self.stacks.running == next {
            return;
        }
        // One side of each swap is an empty thread.
        for coroutine in [self.stacks.running, next].into_iter().flatten() {
            std::mem::swap(&mut self.stacks.thread, &mut coroutine.thread.borrow_mut());
            self.heap.touch(coroutine);
        }
        self.stacks.running = next;
        self.publish_stack();
    }
}
