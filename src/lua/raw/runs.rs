//! A host's calls. Each is protected, so that variables are closed and errors keep their frames.

use super::failure::{Failure, FailureKind, Report};
use super::{Bounds, Context, Reply};
use crate::heap::{Collection, Value};
use crate::lua::lang::Vm;
use crate::lua::lang::levels::frames_of;
use crate::lua::library::io;
use crate::lua::library::protect::Catcher;
use crate::vm;
use crate::vm::{Progress, Run};

/// How far a run has come. One that has returned or failed is over, and its number is free.
#[derive(Debug)]
#[non_exhaustive]
pub enum Status {
    /// It has pushed its results.
    Returned,
    /// It has pushed its error, or nil.
    Failed(Box<Failure>),
    /// A callback has given [`Reply::Await`], and waits for [`Context::answer`].
    Waiting,
    /// Its [`Bounds::pause`] has come.
    Paused,
}

/// Why a host [stops](Context::stop) a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// It fails with [`FailureKind::TimedOut`].
    TimedOut,
    /// It fails with [`FailureKind::Interrupted`].
    Interrupted,
}

/// What the host may do with a run. The core takes that on trust, so it is checked here.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// Nothing: it is going on, or is over.
    OutOfReach,
    /// Resume it, or stop it.
    Ready,
    /// Answer it, or stop it.
    Waiting,
}

/// Runs Lua. A panic would leave the engine in the midst of that, so after one it makes no more calls.
#[inline(always)]
pub(super) fn guarded<T>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> T) -> T {
    struct Poison<'a>(&'a mut Vm);
    impl Drop for Poison<'_> {
        fn drop(&mut self) {
            self.0.language.embedder.roots = None;
        }
    }
    let poison = Poison(vm);
    let result = run(poison.0);
    std::mem::forget(poison);
    result
}

/// Calls. A *run* is one call by the host, in a coroutine of its own. A callback may start runs too, up to
/// 64 deep, and the outer run's bounds then hold for both.
impl Context<'_> {
    /// `lua_pcall` with `LUA_MULTRET`: calls the value at an index with those above it. Its results replace
    /// them all, or else its error does, or nil. It neither waits nor pauses. `[-(arguments + 1), +?]`
    #[inline(always)]
    pub fn pcall(&mut self, function: usize, bounds: Bounds) -> Result<(), Box<Failure>> {
        let roots = self.roots();
        assert!(function < self.top(), "there is no value to call");
        let (run, progress) = guarded(
            self.0,
            #[inline(always)]
            |vm| {
                vm.run_through(
                    Catcher::Xpcall.wrapper(roots.xpcall),
                    Bounds { pause: None, ..bounds },
                    #[inline(always)]
                    |vm| {
                        let head = [roots.xpcall.into(), Catcher::Xpcall.guard(), roots.handler.into()];
                        vm.push_from(head, |lua| &lua.embedder.stack[function..]);
                    },
                )
            },
        );
        self.truncate(function);
        match self.conclude(run, progress) {
            Status::Failed(failure) => Err(failure),
            _ => Ok(()),
        }
    }

    /// `lua_newthread` and `lua_xmove`: moves the value at an index and those above it into a new run,
    /// and gives its number. Nothing is called until [`Context::resume`]. `[-(arguments + 1), +0]`
    pub fn start(&mut self, function: usize) -> u32 {
        let roots = self.roots();
        let head = [roots.xpcall.into(), self.at(function), roots.handler.into()];
        let run = self.0.start_with(|vm| vm.push_from(head, |lua| &lua.embedder.stack[function + 1..]));
        self.truncate(function);
        *self.stage(run.number()) = Stage::Ready;
        run.number()
    }

    /// `lua_resume`: lets a run go on, and pushes what its [`Status`] says. One that is waiting for an
    /// answer stays so. `[-0, +?]`
    pub fn resume(&mut self, run: u32, bounds: Bounds) -> Status {
        self.assert_idle(run);
        if *self.stage(run) == Stage::Waiting {
            return Status::Waiting;
        }
        *self.stage(run) = Stage::OutOfReach;
        let progress = guarded(self.0, |vm| vm.advance(Run::numbered(run), bounds));
        *self.stage(run) = match progress {
            Progress::Waiting => Stage::Waiting,
            Progress::Paused => Stage::Ready,
            _ => Stage::OutOfReach,
        };
        self.conclude(Run::numbered(run), progress)
    }

    /// Ends the callback that a run is waiting for, as the arguments of `lua_resume` end a `lua_yield`.
    /// The values from `first` up are its results for [`Reply::Return`], or its error. `[-?, +0]`
    ///
    /// # Panics
    /// If the run is not waiting, if the reply is `Await` or `Reject`, or if it needs values that are not there.
    pub fn answer(&mut self, run: u32, first: usize, reply: Reply) {
        self.assert_idle(run);
        assert!(
            *self.stage(run) == Stage::Waiting
                && !matches!(reply, Reply::Await | Reply::Reject(_))
                && self.has_values_for(reply, first),
            "the run cannot take this answer"
        );
        *self.stage(run) = Stage::Ready;
        let values = self.first_of(reply.count());
        self.push(reply.as_answer());
        // Answering never collects, so the values need no root meanwhile.
        let stack = std::mem::take(&mut self.state().stack);
        self.0.answer(Run::numbered(run), &stack[values..]);
        self.state().stack = stack;
        self.truncate(first);
    }

    /// `lua_closethread`, but no handler or `__close` sees it: ends a run that is not going on. Pushes
    /// nil, as any failure without a value does. `[-0, +1]`
    pub fn stop(&mut self, run: u32, reason: StopReason) -> Failure {
        self.assert_idle(run);
        *self.stage(run) = Stage::OutOfReach;
        let reason = match reason {
            StopReason::TimedOut => vm::Failure::TimedOut,
            StopReason::Interrupted => vm::Failure::Cancelled,
        };
        self.fail(Run::numbered(run), reason)
    }

    /// `lua_isyieldable`: whether a callback may give [`Reply::Await`]. It may in a run that was resumed with
    /// a [`Bounds::pause`], and is within no other. `[-0, +0]`
    pub fn can_await(&self) -> bool {
        self.0.can_await()
    }

    /// For a callback: brings the [`Bounds::pause`] of the outermost run forward to now, if it has one. `[-0, +0]`
    pub fn pause_soon(&mut self) {
        self.0.pause_soon();
    }

    fn stage(&mut self, run: u32) -> &mut Stage {
        let stages = &mut self.state().stages;
        while stages.len() <= run as usize {
            stages.push(Stage::OutOfReach);
        }
        &mut stages[run as usize]
    }

    /// Panics unless the host may use this run now.
    fn assert_idle(&self, run: u32) {
        self.assert_usable();
        let stage = self.0.language.embedder.stages.get(run as usize);
        assert!(stage.is_some_and(|&stage| stage != Stage::OutOfReach), "the run is going on, or is over");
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
            Some(failure) => Status::Failed(Box::new(self.fail(run, failure))),
            None => {
                self.end(run);
                Status::Returned
            }
        }
    }

    /// Ends a run that is not going on, for this reason. Pushes its error, or nil.
    #[cold]
    fn fail(&mut self, run: Run, reason: vm::Failure) -> Failure {
        let mut frames = Vec::new();
        for coroutine in self.0.coroutines_of(run) {
            frames.append(&mut frames_of(self.0, coroutine));
        }
        let report = self.end(run).unwrap_or_default();
        self.push(if let vm::Failure::Error(value) = reason { value } else { Value::NIL });
        let failure = Failure::new(reason, report, frames);
        if failure.kind == FailureKind::Memory {
            self.0.collect(Collection::Full);
        }
        failure
    }

    #[inline(always)]
    fn end(&mut self, run: Run) -> Option<Report> {
        self.0.end(run);
        self.state().reports.get_mut(run.number() as usize)?.take()
    }
}
