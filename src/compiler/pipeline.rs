//! From a recorded graph to executable code: the passes, lowering and a back end.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use crate::backend::{self, Backend, BackendError, Executable};
use crate::base::{Position, steps};
use crate::events::{Listing, Stage};
use crate::ir::{self, Bailout, Context, Graph, Lowered};
use crate::options::CodeGenerator;

/// What the engine and a job tell each other.
#[derive(Default)]
pub(crate) struct Ticket {
    /// The queue takes the hottest job first.
    pub heat: AtomicU32,
    pub(crate) is_cancelled: AtomicBool,
    pub has_started: AtomicBool,
    /// Whether the start has been reported.
    pub is_announced: AtomicBool,
}

impl Ticket {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }
}

pub(crate) struct Job {
    pub graph: Graph,
    pub context: Context,
    pub ticket: Arc<Ticket>,
    pub generator: CodeGenerator,
    pub precise_exits: bool,
    pub wants_listings: bool,
}

pub(crate) struct Product {
    pub executable: Box<dyn Executable>,
    pub lowered: Lowered,
    pub lowered_nodes: u32,
    pub listings: Vec<Listing>,
    pub removed_allocations: Vec<Position>,
}

impl Product {
    pub fn load(mut self) -> Result<Product, Bailout> {
        self.executable.load()?;
        Ok(self)
    }
}

pub(crate) struct Finished {
    pub ticket: Arc<Ticket>,
    pub result: Result<Product, Bailout>,
    pub time: Duration,
}

/// Drops the cancelled jobs, and takes the one whose target is the hottest.
pub(super) fn take_hottest(waiting: &mut Vec<Job>) -> Option<Job> {
    waiting.retain(|job| !job.ticket.is_cancelled.load(Relaxed));
    let hottest = (0..waiting.len()).max_by_key(|&index| waiting[index].ticket.heat.load(Relaxed))?;
    Some(waiting.remove(hottest))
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
pub(crate) fn contain_panic<T>(stage: impl FnOnce() -> Result<T, Bailout>) -> Result<T, Bailout> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(stage)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Bailout::Internal(message.unwrap_or("the compiler panicked").into()))
    })
}

/// Makes its back end when it first needs it, as most scripts never do.
#[derive(Default)]
pub(crate) struct Pipeline(Option<Box<dyn Backend>>);

impl Pipeline {
    /// Gives code that is ready to run.
    pub fn run(&mut self, job: Job) -> Result<Product, Bailout> {
        let result = contain_panic(|| steps::finish(self.compile(job))?.load());
        if matches!(result, Err(Bailout::Internal(_))) {
            // The back end may have been left half-way.
            self.0 = None;
        }
        result
    }

    /// Gives code that is yet to be [loaded](Product::load).
    pub async fn compile(&mut self, job: Job) -> Result<Product, Bailout> {
        let Job { mut graph, context, ticket, generator, precise_exits, wants_listings } = job;
        ticket.has_started.store(true, Relaxed);
        let mut listings = Vec::new();
        listings.extend(wants_listings.then(|| ir::listing(&graph, Stage::Recorded)));
        let removed_allocations = ir::optimize(&mut graph, precise_exits).await?;
        listings.extend(wants_listings.then(|| ir::listing(&graph, Stage::Optimized)));
        if ticket.is_cancelled.load(Relaxed) {
            return Err(Bailout::Refused("cancelled".into()));
        }
        let backend = match &mut self.0 {
            Some(backend) => backend,
            none => none.insert(backend::create(generator)?),
        };
        let lowered = ir::lower(&mut graph, &context, backend.has_exits()).await?;
        steps::pause().await;
        backend.keep_listings(wants_listings);
        let executable = backend.compile_in_steps(&graph).await?;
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
