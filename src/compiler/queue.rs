//! Runs jobs at once, or queues them for a thread of their own.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::pipeline::{Job, Pipeline, Product, Ticket};
use crate::backend;
use crate::ir::Bailout;

pub(crate) struct Finished {
    pub ticket: Arc<Ticket>,
    pub result: Result<Product, Bailout>,
    pub time: Duration,
}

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
            queue.waiting.retain(|job| !job.ticket.is_cancelled.load(Relaxed));
            let hottest =
                (0..queue.waiting.len()).max_by_key(|&index| queue.waiting[index].ticket.heat.load(Relaxed));
            let Some(job) = hottest.map(|index| queue.waiting.remove(index)) else { continue };
            drop(queue);
            let (ticket, start) = (job.ticket.clone(), Instant::now());
            let result = pipeline.run(job);
            self.lock().finished.push(Finished { ticket, result, time: start.elapsed() });
            self.has_finished.store(true, Relaxed);
            self.changed.notify_all();
        }
    }
}

#[derive(Default)]
pub(crate) struct Compiler {
    here: Pipeline,
    /// The thread's half, once it has been started.
    background: Option<Arc<Shared>>,
}

impl Compiler {
    pub fn compile_now(&mut self, job: Job) -> Result<Product, Bailout> {
        self.here.run(job)
    }

    /// Whether jobs can be submitted. Starts the thread if need be.
    pub fn has_thread(&mut self) -> bool {
        if backend::HAS_THREADS && self.background.is_none() {
            let shared = Arc::<Shared>::default();
            let theirs = shared.clone();
            self.background = std::thread::Builder::new()
                .name("trufa compiler".into())
                .spawn(move || theirs.work())
                .ok()
                .map(|_| shared);
        }
        backend::HAS_THREADS && self.background.is_some()
    }

    pub fn submit(&mut self, job: Job) {
        let shared = self.background.as_ref().expect("the thread has been started");
        shared.lock().waiting.push(job);
        shared.changed.notify_all();
    }

    #[inline]
    pub fn take_finished(&self) -> Vec<Finished> {
        match &self.background {
            Some(shared) if shared.has_finished.load(Relaxed) => {
                shared.has_finished.store(false, Relaxed);
                std::mem::take(&mut shared.lock().finished)
            }
            _ => Vec::new(),
        }
    }

    /// Waits until some job has finished. One must have been submitted and not cancelled.
    pub fn wait(&self) -> Vec<Finished> {
        let finished = |shared: &Arc<Shared>| {
            std::mem::take(&mut shared.wait_until(|queue| !queue.finished.is_empty()).finished)
        };
        self.background.as_ref().map(finished).unwrap_or_default()
    }
}

/// The thread touches nothing of the engine's, so it is left to end its job on its own.
impl Drop for Compiler {
    fn drop(&mut self) {
        if let Some(shared) = &self.background {
            shared.lock().is_closed = true;
            shared.changed.notify_all();
        }
    }
}
