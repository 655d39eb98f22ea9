//! The stages after recording, which own their graph, and the thread that may run them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::backend::{self, Backend, BackendError, Executable};
use crate::events::{Listing, Position, Stage};
use crate::ir::{self, Bailout, Context, Graph, Lowered};

/// What the engine and a job tell each other.
#[derive(Default)]
pub(crate) struct Ticket {
    /// The queue takes the hottest job first.
    pub heat: AtomicU32,
    is_cancelled: AtomicBool,
    pub has_started: AtomicBool,
    /// Whether the start has been reported.
    pub is_announced: AtomicBool,
}

impl Ticket {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }
}

pub(super) struct Job {
    pub graph: Graph,
    pub context: Context,
    pub ticket: Arc<Ticket>,
    pub precise_exits: bool,
    pub wants_listings: bool,
}

pub(super) struct Product {
    pub executable: Box<dyn Executable>,
    pub lowered: Lowered,
    pub lowered_nodes: u32,
    pub listings: Vec<Listing>,
    pub removed_allocations: Vec<Position>,
}

pub(super) struct Finished {
    pub ticket: Arc<Ticket>,
    pub result: Result<Product, Bailout>,
    pub time: Duration,
}

impl From<BackendError> for Bailout {
    fn from(error: BackendError) -> Bailout {
        match error {
            BackendError::Refused(reason) => Bailout::Refused(reason),
            BackendError::Internal(fault) => Bailout::Internal(fault),
        }
    }
}

/// A fault in the compiler leaves the function interpreted, wherever panics unwind.
pub(super) fn contain_panic<T>(stage: impl FnOnce() -> Result<T, Bailout>) -> Result<T, Bailout> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(stage)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Bailout::Internal(message.unwrap_or("the compiler panicked").into()))
    })
}

/// Makes its back end when it first needs it, as most scripts never do.
#[derive(Default)]
struct Pipeline(Option<Box<dyn Backend>>);

impl Pipeline {
    fn run(&mut self, job: Job) -> Result<Product, Bailout> {
        job.ticket.has_started.store(true, Relaxed);
        let result = contain_panic(|| self.compile(job));
        if matches!(result, Err(Bailout::Internal(_))) {
            // The back end may have been left half-way.
            self.0 = None;
        }
        result
    }

    fn compile(
        &mut self,
        Job { mut graph, context, precise_exits, wants_listings, .. }: Job,
    ) -> Result<Product, Bailout> {
        let mut listings = Vec::new();
        listings.extend(wants_listings.then(|| ir::listing(&graph, Stage::Recorded)));
        let removed_allocations = ir::optimize(&mut graph, precise_exits)?;
        listings.extend(wants_listings.then(|| ir::listing(&graph, Stage::Optimized)));
        let lowered = ir::lower(&mut graph, &context)?;
        let backend = match &mut self.0 {
            Some(backend) => backend,
            none => none.insert(backend::FACTORY.ok_or(Bailout::Refused("no back end".into()))?()?),
        };
        backend.keep_listings(wants_listings);
        let executable = backend.compile(&graph)?;
        if let Some(text) = executable.listing() {
            let mut listing = Listing::new(Stage::Code, text.to_owned());
            for &(row, value) in executable.listing_origins() {
                listing.ascribe(row, value.and_then(|value| graph.source_of(value)));
            }
            listings.push(listing);
        }
        Ok(Product { executable, lowered, lowered_nodes: graph.size(), listings, removed_allocations })
    }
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
pub(super) struct Compiler {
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
