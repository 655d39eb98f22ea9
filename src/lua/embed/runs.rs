//! An embedder's calls. Each is protected, so that variables are closed and errors keep their frames.

use super::Context;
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
        values.insert(function + 1, roots.handler.into());
        let run = self.0.start(roots.xpcall.into(), &values[function..]);
        values.truncate(function);
        self.state().stack = values;
        self.state().runs.insert(RunState { run, report: None })
    }

    /// Pops the values from an index up, as the results or the error of a waiting run's callback.
    pub fn answer(&mut self, number: u32, first: usize, is_error: bool) {
        self.push(Value::bool(!is_error));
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
            Progress::Returned(results) if results[0].is_truthy() => {
                self.state().stack.extend(&results[1..]);
                self.end(number);
                Status::Returned
            }
            Progress::Returned(results) => {
                Status::Failed(self.fail(number, runtime::Failure::Error(results[1])))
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

    fn end(&mut self, number: u32) -> Option<Report> {
        let RunState { run, report } = self.state().runs.remove(number);
        self.0.end(run);
        report
    }
}
