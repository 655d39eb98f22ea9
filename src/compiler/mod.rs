//! The stages after recording. They own their graph and never read the heap, so they may run at any time, on any thread.

mod pipeline;
mod slices;
mod thread;

use pipeline::Pipeline;
pub(crate) use pipeline::{Finished, Job, Product, Ticket, contain_panic};
use slices::Slices;
pub(crate) use slices::Stepped;
use thread::Thread;

use crate::backend::HAS_THREADS;
use crate::ir::Bailout;

/// Runs jobs at once, or in the background: on a thread where one can be had, and else in slices.
#[derive(Default)]
pub(crate) struct Compiler {
    here: Pipeline,
    /// Started for the first job.
    thread: Option<Thread>,
    pub slices: Slices,
}

impl Compiler {
    pub fn compile_now(&mut self, job: Job) -> Result<Product, Bailout> {
        self.here.run(job)
    }

    pub fn submit(&mut self, job: Job) {
        if HAS_THREADS && self.thread.is_none() && !self.slices.has_work() {
            self.thread = Thread::start();
        }
        match self.thread() {
            Some(thread) => thread.submit(job),
            None => self.slices.submit(job),
        }
    }

    /// Ends the thread, if there is one, with the jobs that it has not begun.
    pub fn join_thread(&mut self) {
        if let Some(thread) = self.thread.take() {
            thread.join();
        }
    }

    /// Gives up a thread that a `fork` has left behind, with its jobs, and says whether there was one.
    pub fn forget_lost_thread(&mut self) -> bool {
        HAS_THREADS && self.thread.take_if(|thread| thread.is_lost()).is_some()
    }

    #[inline]
    fn thread(&self) -> Option<&Thread> {
        self.thread.as_ref().filter(|_| HAS_THREADS)
    }

    /// The jobs that the thread has finished.
    #[inline]
    pub fn take_finished(&self) -> Vec<Finished> {
        self.thread().map(Thread::take_finished).unwrap_or_default()
    }

    /// Waits until the thread, if there is one, has finished some job. One must have been submitted and not cancelled.
    pub fn wait_for_thread(&self) -> Option<Vec<Finished>> {
        self.thread().map(Thread::wait)
    }
}
