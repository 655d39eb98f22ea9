//! The engine as its handles share it.
//!
//! A handle reaches the engine through `&Shared`, from any thread and from within a callback, yet a
//! [`Context`] is a unique borrow. These invariants make that sound, and this file keeps them all:
//!
//! 1. **Only the thread that has the lock touches [`State`].** A [`Lock`] either holds the guard, or is made
//!    by [`Shared::lend`] for a callback. The engine runs callbacks only within [`Lock::with`], so further
//!    up that thread's stack is a `Lock` that holds the guard. A `Lock` is neither `Send` nor `Sync`.
//! 2. **A pointer in the cell `engine` is the only usable way to the engine.** `with` takes it out, and puts
//!    it back when its `Context` has ended. `lend` puts in one that reborrows the callback's context, whose
//!    owners all wait meanwhile, and removes it before that borrow ends, even in a panic. So a destructor,
//!    listener or host that the engine calls finds the cell empty, and gets an error.
//! 3. **The engine is freed once, and not while it is borrowed.** Only the outermost `Lock` closes it. No
//!    `with` or `lend` is going on then, so the pointer is the owning one, and the cell stays empty for good.
//!    If a panic has lost that pointer, the engine leaks.
//! 4. **Strings outlive every handle.** Closing keeps their memory in `State`, which each handle co-owns.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};
use rustc_hash::FxHashMap;

use super::signal::Signal;
use super::{Error, MultiValue, Result};
use crate::lua::raw::{Bounds, Builtin, Context, Engine, EnginePointer, StopReason, Strings};

/// Finalizers get this long when an engine closes, unless its time-out is shorter.
const CLOSING_TIME: Duration = Duration::from_secs(1);

cfg_select! {
    all(target_arch = "wasm32", not(target_feature = "atomics")) => {
        pub type Pending = Pin<Box<dyn Future<Output = Result<MultiValue>>>>;
    }
    _ => {
        pub type Pending = Pin<Box<dyn Future<Output = Result<MultiValue>> + Send>>;
    }
}

pub struct Shared {
    state: ReentrantMutex<State>,
    /// What was released while the engine was at work, and is yet to be freed.
    deferred: Mutex<Vec<Released>>,
    has_deferred: AtomicBool,
    pub signal: OnceLock<Arc<Signal>>,
}

// SAFETY: the pointer stands for an `Engine`, which is `Send`, as are the strings that one leaves. A
// borrowing pointer is there only while its thread has the lock (invariants 1 and 2).
unsafe impl Send for State {}

pub struct State {
    engine: Cell<Option<EnginePointer>>,
    phase: Cell<Phase>,
    /// How many [`Lock`]s this thread has.
    depth: Cell<u32>,
    /// A closed engine's strings, which handles may be reading.
    strings: Cell<Option<Strings>>,
    pub timeout: Cell<Option<Duration>>,
    /// References to the metatables of userdata types.
    pub metatables: RefCell<FxHashMap<TypeId, u32>>,
    /// References to the userdata that hold application data.
    pub app_data: RefCell<FxHashMap<TypeId, u32>>,
    /// What the callback that has just asked to wait is waiting for.
    pub pending: Cell<Option<Pending>>,
    /// The latest errors that callbacks have raised in the running call.
    pub raised: RefCell<Vec<Error>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    /// Its owner has gone, and the outermost lock closes it.
    Abandoned,
    Finalizing,
    Closed,
}

/// What the engine keeps for a handle or a future that has been dropped.
pub enum Released {
    Reference(u32),
    Run(u32),
}

/// The right to use the engine.
pub struct Lock<'a> {
    state: &'a State,
    /// `None` in a callback, whose caller has one.
    guard: Option<ReentrantMutexGuard<'a, State>>,
}

impl Shared {
    pub fn new(engine: Engine) -> Shared {
        let state = State {
            engine: Cell::new(Some(EnginePointer::owning(engine))),
            phase: Phase::Open.into(),
            depth: 0.into(),
            strings: None.into(),
            timeout: None.into(),
            metatables: RefCell::default(),
            app_data: RefCell::default(),
            pending: None.into(),
            raised: RefCell::default(),
        };
        Shared {
            state: state.into(),
            deferred: Mutex::default(),
            has_deferred: false.into(),
            signal: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Result<Lock<'_>> {
        let lock = Lock::new(self.state.lock());
        if lock.engine.get().is_none() {
            return Err(lock.unavailable());
        }
        if self.has_deferred.load(Relaxed) {
            self.free_deferred(&lock);
        }
        Ok(lock)
    }

    /// Lets whatever `body` calls use the engine that a callback has been given.
    #[inline]
    pub fn lend<T>(&self, context: &mut Context, body: impl FnOnce(Lock<'_>) -> T) -> T {
        struct Loan<'a>(&'a State);
        impl Drop for Loan<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.engine.set(None);
            }
        }
        // SAFETY: a callback's thread has the lock until after the callback returns (invariant 1).
        let loan = Loan(unsafe { &*self.state.data_ptr() });
        loan.0.engine.set(Some(EnginePointer::borrowing(context)));
        body(Lock { state: loan.0, guard: None })
    }

    /// Frees something now if that takes no waiting, and else at the engine's next use.
    pub fn release(&self, released: Released) {
        match self.state.try_lock().map(Lock::new) {
            Some(lock) if lock.engine.get().is_some() => lock.free(released),
            Some(lock) if lock.phase.get() == Phase::Closed => {}
            _ => {
                self.deferred.lock().push(released);
                self.has_deferred.store(true, Relaxed);
            }
        }
    }

    #[cold]
    fn free_deferred(&self, lock: &Lock) {
        self.has_deferred.store(false, Relaxed);
        let deferred = std::mem::take(&mut *self.deferred.lock());
        deferred.into_iter().for_each(|released| lock.free(released));
    }

    /// Closes the engine, as soon as no call is going on.
    pub fn abandon(&self) {
        Lock::new(self.state.lock()).phase.set(Phase::Abandoned);
    }
}

impl<'a> Lock<'a> {
    #[inline]
    fn new(guard: ReentrantMutexGuard<'a, State>) -> Self {
        // SAFETY: the guard is kept for as long as the reference is used.
        let state = unsafe { &*ReentrantMutexGuard::remutex(&guard).data_ptr() };
        state.depth.update(|depth| depth + 1);
        Lock { state, guard: Some(guard) }
    }

    #[inline(always)]
    pub fn is_of(&self, shared: &Shared) -> bool {
        std::ptr::eq(self.state, shared.state.data_ptr())
    }

    /// If `action` panics, the engine stays out of use.
    #[inline(always)]
    pub fn with<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        let engine = self.engine.take().expect("a lock is made only while the engine is free");
        // SAFETY: the pointer was the only way to the engine, and is out of the cell until the context has
        // ended (invariant 2). The engine lives, since this lock keeps it from closing (invariant 3).
        let result = action(&mut unsafe { engine.context() });
        self.engine.set(Some(engine));
        result
    }

    /// For destructors, which also run after a panic has put the engine out of use.
    #[inline]
    pub fn truncate(&self, top: usize) {
        if self.engine.get().is_some() {
            self.with(|context| context.truncate(top));
        }
    }

    #[cold]
    fn unavailable(&self) -> Error {
        Error::misuse(match self.phase.get() {
            Phase::Closed => "the engine has been dropped",
            _ => "the engine is at work: a destructor, an event callback or a host cannot use it",
        })
    }

    fn free(&self, released: Released) {
        self.with(|context| match released {
            Released::Reference(number) => context.unref(number),
            Released::Run(number) => {
                context.stop(number, StopReason::Interrupted);
                context.pop(1);
            }
        });
    }

    #[cold]
    fn close(&self) {
        self.phase.set(Phase::Finalizing);
        let time = self.timeout.get().map_or(CLOSING_TIME, |timeout| timeout.min(CLOSING_TIME));
        self.with(|context| {
            let deadline = Some(context.host().now() + time);
            let first = context.top();
            context.push_builtin(Builtin::ShutDown);
            let run = context.start(first);
            context.resume(run, Bounds { deadline, ..Bounds::default() });
        });
        self.phase.set(Phase::Closed);
        let Some(engine) = self.engine.take() else { return };
        // SAFETY: this is the outermost lock, so the pointer is the owning one (invariant 3).
        let mut engine = unsafe { engine.into_engine() };
        engine.finish();
        // All of these may hold handles, which would keep this state alive for ever.
        self.strings.set(Some(engine.into_strings()));
        self.pending.take();
        self.raised.take();
    }
}

impl std::ops::Deref for Lock<'_> {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        self.state
    }
}

impl Drop for Lock<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.guard.is_none() {
            return;
        }
        if self.phase.get() == Phase::Abandoned && self.depth.get() == 1 && self.engine.get().is_some() {
            self.close();
        }
        self.depth.update(|depth| depth - 1);
    }
}
