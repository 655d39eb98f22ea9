//! The engine as its handles share it.
//!
//! Whoever holds the lock may take the one pointer to the engine out of its cell, and puts it back
//! afterwards. A callback lends its own borrow through the same cell. So an empty cell means that
//! the engine is at work, and there is never more than one way to it.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};
use rustc_hash::FxHashMap;

use super::future::Pending;
use super::interrupter::Signal;
use super::{Error, Result};
use crate::heap::Heap;
use crate::lua::lang::Vm;
use crate::lua::raw::{Builtin, Context, Engine};
use crate::vm::{Bounds, Failure};

/// Finalizers get this long when an engine closes, unless its time-out is shorter.
const CLOSING_TIME: Duration = Duration::from_secs(1);

cfg_select! {
    all(target_arch = "wasm32", not(target_feature = "atomics")) => {
        /// `Send`, except in WebAssembly without threads, where every type has it.
        pub trait MaybeSend {}
        impl<T> MaybeSend for T {}
    }
    _ => {
        /// `Send`, except in WebAssembly without threads, where every type has it.
        pub trait MaybeSend: Send {}
        impl<T: Send> MaybeSend for T {}
    }
}

pub struct Shared {
    state: ReentrantMutex<State>,
    /// What was dropped while the engine was at work.
    litter: Mutex<Vec<Litter>>,
    has_litter: AtomicBool,
    pub signal: OnceLock<Arc<Signal>>,
}

// SAFETY: the state is reached only under the lock, and the engine that it points to is `Send`.
unsafe impl Send for State {}

pub struct State {
    engine: Cell<Option<NonNull<Vm>>>,
    phase: Cell<Phase>,
    /// How many [`Lock`]s this thread has.
    depth: Cell<u32>,
    /// A closed engine's strings, which handles may be reading.
    strings: Cell<Option<Box<Heap>>>,
    pub timeout: Cell<Option<Duration>>,
    /// The numbers under which they are held.
    pub metatables: RefCell<FxHashMap<TypeId, u32>>,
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

pub enum Litter {
    Held(u32),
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
            engine: Cell::new(Some(NonNull::from(Box::leak(engine.0)))),
            phase: Phase::Open.into(),
            depth: 0.into(),
            strings: None.into(),
            timeout: None.into(),
            metatables: RefCell::default(),
            pending: None.into(),
            raised: RefCell::default(),
        };
        Shared {
            state: state.into(),
            litter: Mutex::default(),
            has_litter: false.into(),
            signal: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Result<Lock<'_>> {
        let lock = Lock::new(self.state.lock());
        if lock.engine.get().is_none() {
            return Err(lock.unavailable());
        }
        if self.has_litter.load(Relaxed) {
            self.clear_litter(&lock);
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
        // SAFETY: only `Lock::with` runs the engine, so the thread that it calls back on has the lock.
        let loan = Loan(unsafe { &*self.state.data_ptr() });
        loan.0.engine.set(Some(NonNull::from(&mut *context.0)));
        body(Lock { state: loan.0, guard: None })
    }

    /// Frees something now if that takes no waiting, and else at the engine's next use.
    pub fn discard(&self, litter: Litter) {
        match self.state.try_lock().map(Lock::new) {
            Some(lock) if lock.engine.get().is_some() => lock.free(litter),
            Some(lock) if lock.phase.get() == Phase::Closed => {}
            _ => {
                self.litter.lock().push(litter);
                self.has_litter.store(true, Relaxed);
            }
        }
    }

    #[cold]
    fn clear_litter(&self, lock: &Lock) {
        self.has_litter.store(false, Relaxed);
        let litter = std::mem::take(&mut *self.litter.lock());
        litter.into_iter().for_each(|litter| lock.free(litter));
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

    /// If `action` panics, the engine stays out of use.
    #[inline(always)]
    pub fn with<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        let mut engine = self.engine.take().expect("a lock is made only while the engine is free");
        // SAFETY: the pointer was the only way to the engine, and nobody else has it now.
        let result = action(&mut Context(unsafe { engine.as_mut() }));
        self.engine.set(Some(engine));
        result
    }

    /// For destructors, which also run after a panic has put the engine out of use.
    #[inline]
    pub fn truncate(&self, height: usize) {
        if self.engine.get().is_some() {
            self.with(|context| context.truncate(height));
        }
    }

    #[cold]
    fn unavailable(&self) -> Error {
        Error::misuse(match self.phase.get() {
            Phase::Closed => "the engine has been dropped",
            _ => "the engine is at work: a destructor, an event callback or a host cannot use it",
        })
    }

    fn free(&self, litter: Litter) {
        self.with(|context| match litter {
            Litter::Held(number) => context.release(number),
            Litter::Run(number) => {
                let height = context.height();
                context.fail(number, Failure::Cancelled);
                context.truncate(height);
            }
        });
    }

    #[cold]
    fn close(&self) {
        self.phase.set(Phase::Finalizing);
        let time = self.timeout.get().map_or(CLOSING_TIME, |timeout| timeout.min(CLOSING_TIME));
        self.with(|context| {
            let (first, deadline) = (context.height(), Some(context.now() + time));
            context.push_builtin(Builtin::ShutDown);
            let run = context.start(first);
            context.advance(run, Bounds { deadline, ..Bounds::default() });
        });
        self.phase.set(Phase::Closed);
        let Some(engine) = self.engine.take() else { return };
        // SAFETY: this is the outermost lock, so the pointer is no loan but the leaked box.
        let mut engine = Engine(unsafe { Box::from_raw(engine.as_ptr()) });
        engine.finish();
        // All of these may hold handles, which would keep this state alive for ever.
        self.strings.set(Some(Box::new(engine.0.into_strings())));
        drop((self.pending.take(), self.raised.take()));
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

/// An embedder's value inside the engine. A panic of its destructor stops here.
pub struct Hosted<T>(Option<T>);

// SAFETY: the constructors see to it that the value is `Send`, or has no other thread to meet.
unsafe impl<T> Send for Hosted<T> {}

impl<T> Hosted<T> {
    pub fn new(value: T) -> Self
    where
        T: MaybeSend,
    {
        Hosted(Some(value))
    }

    /// # Safety
    /// What is not `Send` in the value must be used and dropped before the engine's lock is let go.
    pub unsafe fn local(value: T) -> Self {
        Hosted(Some(value))
    }

    #[inline]
    pub fn get(&self) -> &T {
        self.0.as_ref().expect("only the destructor takes the value")
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("only the destructor takes the value")
    }
}

impl<T> Drop for Hosted<T> {
    fn drop(&mut self) {
        // The panic hook has reported it, and there is no caller to tell.
        _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}
