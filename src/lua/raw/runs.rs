//! An embedder's calls. Each is protected, so that variables are closed and errors keep their frames.

use std::time::Duration;

use super::failure::{Failure, FailureKind, Report, frames_of};
use super::{Context, Reply};
use crate::heap::{Collection, Value};
use crate::lua::library::io;
use crate::lua::library::protect::Catcher;
use crate::vm;
use crate::vm::{Bounds, Progress, Run};

/// How far a run has come. One that has returned or failed is over.
#[derive(Debug)]
pub enum Status {
    /// It has pushed its results.
    Returned,
    /// It has pushed its error, or nil.
    Failed(Box<Failure>),
    /// A callback is waiting for [`Context::answer`].
    Waiting,
    Paused,
}

impl Context<'_> {
    /// Pops the function at an index and its arguments into a new run, and gives its number.
    pub fn start(&mut self, function: usize) -> u32 {
        let (roots, callee) = (self.roots(), self.at(function));
        let head = [roots.xpcall.into(), callee, roots.handler.into()];
        let run = self.0.start_with(|vm| vm.push_from(head, |lua| &lua.embedder.stack[function + 1..]));
        self.truncate(function);
        run.number()
    }

    /// [`Context::start`] and [`Context::advance`] in one quick step, for a run that cannot wait or pause.
    #[inline(always)]
    pub fn run(&mut self, function: usize, bounds: Bounds) -> Status {
        let roots = self.roots();
        let (run, progress) = self.0.run_through(
            Catcher::Xpcall.wrapper(roots.xpcall),
            bounds,
            #[inline(always)]
            |vm| {
                let head = [roots.xpcall.into(), Catcher::Xpcall.guard(), roots.handler.into()];
                vm.push_from(head, |lua| &lua.embedder.stack[function..]);
            },
        );
        self.truncate(function);
        self.conclude(run, progress)
    }

    /// Pops the values from an index up, as the results or the error of a waiting run's callback.
    pub fn answer(&mut self, number: u32, first: usize, reply: Reply) {
        self.push(reply.as_answer());
        let values = self.state().stack.split_off(first);
        self.0.answer(Run::numbered(number), &values);
    }

    pub fn advance(&mut self, number: u32, bounds: Bounds) -> Status {
        let run = Run::numbered(number);
        let progress = self.0.advance(run, bounds);
        self.conclude(run, progress)
    }

    #[inline(always)]
    fn conclude(&mut self, run: Run, progress: Progress) -> Status {
        io::flush_output(self.0);
        let failure = match progress {
            Progress::Waiting => return Status::Waiting,
            Progress::Paused => return Status::Paused,
            Progress::Failed(failure) => Some(failure),
            Progress::Returned => self.0.with_results(run, |results, lua| match *results {
                [verdict, error] if !verdict.is_truthy() => Some(vm::Failure::Error(error)),
                _ => {
                    results[1..].iter().for_each(|&result| lua.embedder.stack.push(result));
                    None
                }
            }),
        };
        match failure {
            Some(failure) => Status::Failed(Box::new(self.fail(run.number(), failure))),
            None => {
                self.end(run);
                Status::Returned
            }
        }
    }

    /// Ends a run that is not going on, for this reason. Pushes its error, or nil.
    #[cold]
    pub fn fail(&mut self, number: u32, reason: vm::Failure) -> Failure {
        let run = Run::numbered(number);
        let frames = self
            .0
            .coroutines_of(run)
            .into_iter()
            .flat_map(|coroutine| frames_of(self.0, coroutine))
            .collect();
        let report = self.end(run).unwrap_or_default();
        self.push(if let vm::Failure::Error(value) = reason { value } else { Value::NIL });
        let failure = Failure::new(reason, report, frames);
        if failure.kind == FailureKind::Memory {
            self.0.collect(Collection::Full);
        }
        failure
    }

    /// Whether a callback may give [`Reply::Await`].
    pub fn can_await(&self) -> bool {
        self.0.can_await()
    }

    /// The time on the clock of [`Bounds`].
    pub fn now(&mut self) -> Duration {
        self.0.host.now()
    }

    #[inline(always)]
    fn end(&mut self, run: Run) -> Option<Report> {
        self.0.end(run);
        self.state().reports.get_mut(run.number() as usize)?.take()
    }
}
