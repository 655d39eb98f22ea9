//! Runs jobs on a thread of their own.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use super::pipeline::{Finished, Job, Pipeline, take_hottest};
use crate::host::with_signals_blocked;

#[derive(Default)]
struct Queue {
    waiting: Vec<Job>,
    finished: Vec<Finished>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    has_finished: AtomicBool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the condition, however often the wait is interrupted.
    fn wait_until(&self, is_ready: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        self.changed.wait_while(self.lock(), |queue| !is_ready(queue)).unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        let mut pipeline = Pipeline::default();
        loop {
            let mut queue = self.wait_until(|queue| queue.is_closed || !queue.waiting.is_empty());
            if queue.is_closed {
                return;
            }
            let Some(job) = take_hottest(&mut queue.waiting) else { continue };
            drop(queue);
            let (ticket, start) = (job.ticket.clone(), Instant::now());
            let result = pipeline.run(job);
            self.lock().finished.push(Finished { ticket, result, time: start.elapsed() });
            self.has_finished.store(true, Relaxed);
            self.changed.notify_all();
        }
    }
}

/// The engine's end of the queue.
pub(super) struct Thread {
    shared: Arc<Shared>,
    /// The process in which the thread runs. The child of a `fork` has only this end.
    process: u32,
    handle: Option<JoinHandle<()>>,
}

impl Thread {
    pub fn start() -> Option<Thread> {
        let shared = Arc::<Shared>::default();
        let theirs = shared.clone();
        let builder = std::thread::Builder::new().name("trufa compiler".into());
        let handle = with_signals_blocked(|| builder.spawn(move || theirs.work())).ok()?;
        Some(Thread { shared, process: std::process::id(), handle: Some(handle) })
    }

    /// Waits for the thread to end, after the job that it has begun.
    pub fn join(mut self) {
        let handle = if self.is_lost() { None } else { self.handle.take() };
        drop(self);
        // The pipeline has reported any panic.
        handle.map(JoinHandle::join);
    }

    /// Whether a `fork` has left the thread behind. It may then hold the lock for ever.
    pub fn is_lost(&self) -> bool {
        self.process != std::process::id()
    }

    pub fn submit(&self, job: Job) {
        self.shared.lock().waiting.push(job);
        self.shared.changed.notify_all();
    }

    #[inline]
    pub fn take_finished(&self) -> Vec<Finished> {
        if !self.shared.has_finished.load(Relaxed) {
            return Vec::new();
        }
        self.shared.has_finished.store(false, Relaxed);
        if self.is_lost() {
            return Vec::new();
        }
        std::mem::take(&mut self.shared.lock().finished)
    }

    pub fn wait(&self) -> Vec<Finished> {
        std::mem::take(&mut self.shared.wait_until(|queue| !queue.finished.is_empty()).finished)
    }
}

/// The thread touches nothing of the engine's, so it is left to end its job on its own.
impl Drop for Thread {
    fn drop(&mut self) {
        if self.is_lost() {
            // The child's C library has reused the thread's memory.
            return std::mem::forget(self.handle.take());
        }
        self.shared.lock().is_closed = true;
        self.shared.changed.notify_all();
    }
}
