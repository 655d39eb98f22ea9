//! Coroutines, from C.

use std::ffi::c_int;

use super::calls::{Reason, Suspension, go_on};
use super::{Continuation, Leave, State, Status, hooks};
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::library::{coroutine, protect};
use crate::vm::{CoroutineStatus, Outcome, Resumed};

/// Coroutines.
impl State {
    /// `lua_newthread`.
    pub fn new_thread(self) -> Result<State, Leave> {
        hooks::start_new(self.vm());
        let coroutine = coroutine::new(self.vm(), Value::NIL);
        let state = State::of(self.vm(), coroutine);
        state.select();
        state.drop_values(1);
        self.select();
        self.push_new(coroutine)?;
        Ok(state)
    }

    /// `lua_status`.
    pub fn status(self) -> Status {
        match self.coroutine().status() {
            CoroutineStatus::Suspended if self.has_frames() => Status::Yield,
            CoroutineStatus::Failed => Status::of_error(self.at(-1)),
            _ => Status::Ok,
        }
    }

    fn has_frames(self) -> bool {
        !self.vm().thread().frames().is_empty()
    }

    /// Whether a call is under way in it.
    fn is_busy(self) -> bool {
        self.has_frames()
            && matches!(self.coroutine().status(), CoroutineStatus::Running | CoroutineStatus::Normal)
    }

    /// `lua_isyieldable`.
    pub fn can_yield(self) -> bool {
        coroutine::can_yield(self.vm(), self.coroutine())
    }

    /// `lua_yieldk`.
    pub fn suspend(self, count: c_int, continuation: Option<Continuation>) -> Leave {
        let refusal = match self.is_innermost() {
            true => coroutine::why_not_yieldable(self.vm()),
            false => Some("attempt to yield across a C-call boundary"),
        };
        if let Some(reason) = refusal {
            return self.raise(Error::runtime(reason));
        }
        let count = count.clamp(0, self.top()) as usize;
        let (base, first) = (self.head().base.get(), self.vm().top() - count);
        self.note(Suspension { base, continuation, first, reason: Reason::Yield });
        self.leave(Ok(Outcome::Yield(count, go_on)))
    }

    /// `lua_resume`, which also gives the number of values.
    pub fn resume(self, arguments: c_int) -> Result<(Status, c_int), Leave> {
        let count = arguments.clamp(0, self.top()) as usize;
        if self.is_busy() {
            return self.refuse_resume(count, "cannot resume non-suspended coroutine");
        }
        if self.coroutine().status() == CoroutineStatus::Failed
            || !self.has_frames() && self.top() == count as c_int
        {
            return self.refuse_resume(count, "cannot resume dead coroutine");
        }
        let vm = self.vm();
        // The resumer may have left any of the yielded values, or taken more.
        if let Some(own) = self.head().suspensions.borrow_mut().last_mut()
            && (own.base, own.reason) == (self.head().base.get(), Reason::Yield)
        {
            own.first = vm.top() - count;
        }
        let runner = self.runner();
        self.deselect();
        hooks::start_new(vm);
        let resumed = vm.resume_now(runner, count).map_err(|escape| self.let_escape(escape))?;
        self.select_running();
        match resumed {
            Resumed::Returned => {
                if self.is_main() {
                    self.vm().set_running_status(CoroutineStatus::Running);
                }
                Ok((Status::Ok, self.top()))
            }
            Resumed::Yielded(count) => Ok((Status::Yield, count as c_int)),
            Resumed::Failed => {
                // One is for the resumer to take, and one for closing the coroutine.
                self.push_value(-1);
                Ok((self.status(), self.top()))
            }
            Resumed::TooDeep => self.refuse_resume(count, "C stack overflow"),
        }
    }

    fn refuse_resume(self, arguments: usize, reason: &str) -> Result<(Status, c_int), Leave> {
        self.drop_values(arguments);
        self.push(self.vm().heap.intern(reason.as_bytes()));
        Ok((Status::RuntimeError, 1))
    }

    /// `lua_closethread`. One in which a call is under way is left as it is.
    pub fn close_thread(self) -> Result<Status, Leave> {
        if self.is_busy() {
            return Ok(self.refuse_resume(0, "cannot close a running coroutine")?.0);
        }
        let (vm, coroutine) = (self.vm(), self.coroutine());
        let error = (coroutine.status() == CoroutineStatus::Failed).then(|| self.at(-1));
        let pending = protect::take_values_to_close(vm, coroutine, 0);
        self.head().suspensions.borrow_mut().clear();
        vm.clear_stack();
        if !matches!(coroutine.status(), CoroutineStatus::Running | CoroutineStatus::Normal) {
            vm.set_running_status(CoroutineStatus::Finished);
        }
        self.select_running();
        let closer = vm.new_native("(closer)", coroutine::close_within, &[]);
        vm.push(closer);
        let arguments = coroutine::push_for_closer(vm, pending, error);
        self.call(arguments as c_int, 2, None)?;
        let (error, is_closed) = (self.take(), self.take());
        if is_closed.is_truthy() {
            return Ok(Status::Ok);
        }
        self.push(error);
        Ok(Status::of_error(error))
    }
}
