//! An embedder's calls. Each is protected, so that variables are closed and errors keep their frames.

use super::{Context, Reply};
use std::time::Duration;

use super::failure::{Failure, FailureKind, Report, frames_of};
use crate::heap::{Collection, Value};
use crate::lua::library::io;
use crate::runtime::{self, Bounds, Progress, Run};

pub(super) struct RunState {
    run: Run,
    /// What the message handler found at the latest error.
    pub report: Option<Report>,
}

/// How far a run has come. One that has returned or failed is over.
#[derive(Debug)]
pub enum Status {
    /// It has pushed its results.
    Returned,
    /// It has pushed its error, or nil.
    Failed(Failure),
    /// A callback is waiting for [`Context::answer`].
    Waiting,
    Paused,
}

impl Context<'_> {
    /// Pops the function at an index and its arguments into a new run, and gives its number.
    pub fn start(&mut self, function: usize) -> u32 {
        let roots = self.roots();
        let mut values = std::mem::take(&mut self.state().stack);
        let run = self.0.start(roots.xpcall.into(), &[values[function], roots.handler.into()]);
        self.0.answer(run, &values[function + 1..]);
        values.truncate(function);
        self.state().stack = values;
        self.state().runs.insert(RunState { run, report: None })
    }

    /// Pops the values from an index up, as the results or the error of a waiting run's callback.
    pub fn answer(&mut self, number: u32, first: usize, reply: Reply) {
        self.push(reply.as_answer());
        let (run, values) = (self.state().runs.get(number).run, self.state().stack.split_off(first));
        self.0.answer(run, &values);
    }

    pub fn advance(&mut self, number: u32, bounds: Bounds) -> Status {
        let run = self.state().runs.get(number).run;
        let outer = std::mem::replace(&mut self.state().current_run, number);
        let progress = self.0.advance(run, bounds);
        self.state().current_run = outer;
        io::flush_output(self.0);
        match progress {
            Progress::Waiting => Status::Waiting,
            Progress::Returned => {
                let mut results = self.0.results(run);
                if !results.next().is_some_and(Value::is_truthy) {
                    let error = runtime::Failure::Error(results.next().unwrap_or_default());
                    return Status::Failed(self.fail(number, error));
                }
                self.state().stack.extend(results);
                self.end(number);
                Status::Returned
            }
            Progress::Failed(failure) => Status::Failed(self.fail(number, failure)),
            _ => Status::Paused,
        }
    }

    /// Ends a run that is not going on, for this reason. Pushes its error, or nil.
    pub fn fail(&mut self, number: u32, reason: runtime::Failure) -> Failure {
        let run = self.state().runs.get(number).run;
        let frames = self
            .0
            .coroutines_of(run)
            .into_iter()
            .flat_map(|coroutine| frames_of(self.0, coroutine))
            .collect();
        let report = self.end(number).unwrap_or_default();
        self.push(if let runtime::Failure::Error(value) = reason { value } else { Value::NIL });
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

    #[inline]
    fn end(&mut self, number: u32) -> Option<Report> {
        let RunState { run, report } = self.state().runs.remove(number);
        self.0.end(run);
        report
    }
}
