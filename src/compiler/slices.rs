//! Runs jobs on the program's own thread, a step at a time, where no other thread can be had.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use super::pipeline::{Finished, Job, Pipeline, Product, Ticket, contain_panic, take_hottest};
use crate::base::steps::{self, Steps};
use crate::ir::Bailout;

struct Running {
    ticket: Arc<Ticket>,
    /// It owns the pipeline, and gives it back at its end.
    steps: Steps<'static, (Pipeline, Result<Product, Bailout>)>,
    time: Duration,
}

#[derive(Default)]
pub(crate) struct Slices {
    pipeline: Pipeline,
    waiting: Vec<Job>,
    running: Option<Running>,
    /// Their code is yet to be loaded.
    compiled: Vec<Finished>,
}

/// What came of a step.
pub(crate) enum Stepped {
    /// Any jobs that are left wait for the host.
    Idle,
    Going,
    Finished(Box<Finished>),
}

impl Slices {
    pub(super) fn submit(&mut self, job: Job) {
        self.waiting.push(job);
    }

    #[inline]
    pub fn has_work(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty() || !self.compiled.is_empty()
    }

    /// Takes one short step. With `may_wait`, that may be to wait for the host.
    pub fn step(&mut self, may_wait: bool, mut now: impl FnMut() -> Duration) -> Stepped {
        let start = now();
        self.compiled.retain(|job| !job.ticket.is_cancelled.load(Relaxed));
        let is_loadable = |job: &mut Finished| {
            may_wait || job.result.as_mut().map_or(true, |product| product.executable.prepare())
        };
        if let Some(index) = self.compiled.iter_mut().position(is_loadable) {
            let Finished { ticket, result, time } = self.compiled.remove(index);
            let result = result.and_then(Product::load);
            let time = time + now().saturating_sub(start);
            return Stepped::Finished(Box::new(Finished { ticket, result, time }));
        }
        let Some(mut job) = self.running.take().or_else(|| self.start_next()) else { return Stepped::Idle };
        let progress = contain_panic(|| Ok(steps::step(job.steps.as_mut())));
        job.time += now().saturating_sub(start);
        let result = match progress {
            Ok(Poll::Pending) => {
                self.running = Some(job);
                return Stepped::Going;
            }
            Ok(Poll::Ready((pipeline, result))) => {
                self.pipeline = pipeline;
                result
            }
            Err(fault) => Err(fault),
        };
        self.compiled.push(Finished { ticket: job.ticket, result, time: job.time });
        Stepped::Going
    }

    fn start_next(&mut self) -> Option<Running> {
        let job = take_hottest(&mut self.waiting)?;
        let ticket = job.ticket.clone();
        let mut pipeline = std::mem::take(&mut self.pipeline);
        let steps = Box::pin(async move {
            let result = pipeline.compile(job).await;
            (pipeline, result)
        });
        Some(Running { ticket, steps, time: Duration::ZERO })
    }
}
