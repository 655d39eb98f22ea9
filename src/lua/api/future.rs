//! Calls as futures.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

use super::multi::Values;
use super::shared::{Pending, Released};
use super::signal::Watch;
use super::stack::Stack;
use super::{Error, FromLuaMulti, IntoLuaMulti, Lua, MultiValue, Result, callback};
use crate::lua::raw::{Bounds, Status, StopReason};

/// How long a call runs before it lets the executor's other tasks have a turn.
const TURN: Duration = Duration::from_millis(10);

/// A call into Lua that may await host functions.
///
/// It runs only while it is polled, for about 10 ms at a time, and calls on one engine may overlap.
/// Dropping it abandons the call: no `pcall`, handler or `__close` sees that.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<R> {
    /// `None` once it has ended.
    run: Option<Result<Run>>,
    results: PhantomData<fn() -> R>,
}

struct Run {
    lua: Lua,
    /// `None` once the engine has forgotten it.
    number: Option<u32>,
    deadline: Option<Duration>,
    watch: Option<Watch>,
    pending: Option<Pending>,
    raised: Vec<Error>,
    #[cfg(any(not(target_arch = "wasm32"), feature = "js"))]
    alarm: Option<futures_timer::Delay>,
}

impl<R> Call<R> {
    /// Calls the stack's first value with its others, and these.
    pub(super) fn new(stack: Result<Stack>, arguments: impl IntoLuaMulti) -> Self {
        let run = stack.and_then(|stack| {
            arguments.push_all(&stack)?;
            Ok(Run {
                lua: stack.lua.clone(),
                deadline: stack.bounds().deadline,
                watch: stack.lua.shared.signal.get().map(|signal| signal.watch()),
                number: Some(stack.with(|context| context.start(stack.base))),
                pending: None,
                raised: Vec::new(),
                #[cfg(any(not(target_arch = "wasm32"), feature = "js"))]
                alarm: None,
            })
        });
        Call { run: Some(run), results: PhantomData }
    }
}

impl<R: FromLuaMulti> Future for Call<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Result<R>> {
        let mut run = self.run.take().expect("a call is not polled after it has ended")?;
        let progress = run.poll(task);
        if progress.is_pending() {
            self.run = Some(Ok(run));
        }
        progress
    }
}

impl Run {
    fn poll<R: FromLuaMulti>(&mut self, task: &mut task::Context) -> Poll<Result<R>> {
        let lua = self.lua.borrowed();
        let number = self.number.expect("the run has not ended");
        let pause = Some(lua.stack()?.with(|context| context.host().now()) + TURN);
        loop {
            // Without the lock, so that other threads can use the engine meanwhile.
            let answer = ready!(self.poll_pending(task))?;
            let stack = lua.stack()?;
            let outer = stack.lock.raised.replace(std::mem::take(&mut self.raised));
            let status = match self.overdue(&stack) {
                Some(reason) => Status::Failed(stack.with(|context| context.stop(number, reason)).into()),
                None => self.advance(&stack, number, answer, pause),
            };
            self.raised = stack.lock.raised.replace(outer);
            self.pending = stack.lock.pending.take();
            if matches!(status, Status::Returned | Status::Failed(_)) {
                self.number = None;
            }
            match status {
                Status::Returned => return Poll::Ready(R::take(&mut Values::from(&stack, stack.base))),
                Status::Failed(failure) => {
                    return Poll::Ready(Err(Error::of_run(&stack, *failure, &self.raised)));
                }
                Status::Waiting => {}
                Status::Paused => {
                    task.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
        }
    }

    fn advance(
        &self,
        stack: &Stack,
        number: u32,
        answer: Option<Result<MultiValue>>,
        pause: Option<Duration>,
    ) -> Status {
        if let Some(answer) = answer {
            let reply = answer.and_then(|values| callback::give(stack, values));
            let reply = reply.unwrap_or_else(|error| error.raise(stack, None));
            stack.with(|context| context.answer(number, stack.base, reply));
        }
        let bounds =
            Bounds { deadline: self.deadline, is_cancelled: self.watch.clone().map(Watch::into_test), pause };
        stack.with(|context| context.resume(number, bounds))
    }

    /// Gives the answer of the host function that the run waits for. There is none if it waits for
    /// nothing, or must stop.
    fn poll_pending(&mut self, task: &mut task::Context) -> Poll<Result<Option<Result<MultiValue>>>> {
        let Some(pending) = &mut self.pending else { return Poll::Ready(Ok(None)) };
        let answer = catch_unwind(AssertUnwindSafe(|| pending.as_mut().poll(task)));
        if let Poll::Ready(answer) = answer.unwrap_or_else(|panic| Poll::Ready(Err(Error::panic(panic)))) {
            return Poll::Ready(Ok(Some(answer)));
        }
        if let (Some(watch), Some(number)) = (&self.watch, self.number) {
            watch.wake_later(number, task.waker());
        }
        #[cfg(any(not(target_arch = "wasm32"), feature = "js"))]
        if let Some(deadline) = self.deadline {
            let left = deadline.saturating_sub(self.lua.stack()?.with(|context| context.host().now()));
            // A far deadline would overflow the timer's clock, and waking early is harmless.
            let alarm = self.alarm.insert(futures_timer::Delay::new(left.min(Duration::from_secs(3600))));
            if Pin::new(alarm).poll(task).is_ready() {
                task.waker().wake_by_ref();
            }
        }
        if self.overdue(&self.lua.stack()?).is_some() { Poll::Ready(Ok(None)) } else { Poll::Pending }
    }

    fn overdue(&self, stack: &Stack) -> Option<StopReason> {
        if self.deadline.is_some_and(|deadline| stack.with(|context| context.host().now()) >= deadline) {
            return Some(StopReason::TimedOut);
        }
        self.watch.as_ref().is_some_and(Watch::has_fired).then_some(StopReason::Interrupted)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            self.lua.shared.release(Released::Run(number));
        }
    }
}
