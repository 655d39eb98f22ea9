//! Running guest code beneath a native function, for functions that are written in C and cannot do otherwise.
//!
//! The guest code goes on in the same coroutine, in a dispatch loop of its own. What must get past the native
//! function, such as an error, *escapes*: it leaves all frames where they are, and the function ends with it.
#![cfg_attr(not(all(feature = "lua", unix)), allow(dead_code))]

use super::dispatch::{HANDLER_NESTING, Stop};
use crate::abi::{Count, Link, MAX_NESTING};
use crate::heap::Gc;
use crate::host::stack;
use crate::vm::{
    Beneath, Boundary, Coroutine, CoroutineStatus, Escape, Frame, Function, Language, Limit, Native, Outcome,
    Resumed, State, Transfer, Vm, Wrapper,
};

/// The host stack that a nested loop takes with the frames of its C function, generously.
const REENTRY_BYTES: i32 = 3072;

/// A call in another coroutine than its caller's, and the statuses that the two had before.
pub(crate) struct Visit<L: Language> {
    caller: Gc<Coroutine<L>>,
    callers_status: CoroutineStatus,
    status: CoroutineStatus,
}

impl<L: Language> Visit<L> {
    fn was_idle(&self) -> bool {
        !matches!(self.status, CoroutineStatus::Running | CoroutineStatus::Normal)
    }
}

/// The box keeps the usual case in registers.
type Reentry<T, L> = Result<T, Box<Escape<L>>>;

impl<L: Language> Vm<L> {
    /// Calls the value at a position with those above it. Its results replace them all.
    #[inline(always)]
    pub(crate) fn call_now(&mut self, function: usize, may_yield: bool) -> Reentry<(), L> {
        let link = Link::WAITING.with(if may_yield { Link::NONE } else { Link::UNYIELDING });
        self.reenter(
            Beneath::Native,
            link,
            #[inline(always)]
            |vm| vm.start_call(function),
        )
    }

    /// As [`Vm::call_now`], for a wrapper's function, the values that it keeps, its callee and their arguments.
    /// Gives the position of the wrapper's results, which may lie higher than its function did.
    #[inline(always)]
    pub(crate) fn call_now_through(
        &mut self,
        wrapper: Wrapper<L>,
        function: usize,
        may_yield: bool,
    ) -> Reentry<usize, L> {
        let link = if may_yield { Link::NONE } else { Link::UNYIELDING };
        let mut results = function;
        self.reenter(
            Beneath::Native,
            link,
            #[inline(always)]
            |vm| {
                let thread = &mut vm.stacks.thread;
                let depth = thread.frames.len();
                let frame = Frame::native(wrapper.target, function + 1, wrapper.mode.0);
                thread.frames.push(Frame { then: Some(wrapper.then), ..frame });
                thread.start_waiting(wrapper.mode.0);
                match vm.start_call(function + 1 + wrapper.kept) {
                    Transfer::Returned(first) if vm.stacks.thread.frames.len() == depth + 1 => {
                        vm.stacks.thread.end_wait(wrapper.mode.0);
                        vm.stacks.thread.frames.pop();
                        results = first - 1;
                        vm.set_at(results, wrapper.lead);
                        Transfer::Returned(results)
                    }
                    next => next,
                }
            },
        )?;
        Ok(results)
    }

    /// Takes a call as far as it goes without the dispatch loop, which for compiled code is mostly to its end.
    #[inline(always)]
    fn start_call(&mut self, function: usize) -> Transfer<L> {
        if let Some(limit) = self.refuse_reentry() {
            return Transfer::Raise(L::limit_error(limit));
        }
        match self.at(function).get::<Function<L>>() {
            Some(callee) if matches!(callee.target.state.get(), State::Compiled(_)) => {
                self.call_compiled(function, callee.target, Link::NONE)
            }
            Some(callee) => self.call(function, Some(callee.target), Link::NONE),
            None => self.call_value(function),
        }
    }

    /// Calls in other coroutines add to no thread's count, but do take the host's stack.
    #[inline(always)]
    fn refuse_reentry(&self) -> Option<Limit> {
        if self.registers.host_stack <= 0 && !stack::has_room() {
            return Some(Limit::Nesting);
        }
        match (self.stacks.thread.nesting, self.control.reentries) {
            (..MAX_NESTING, ..MAX_NESTING) => None,
            (_, reentries) if reentries >= MAX_NESTING + HANDLER_NESTING => Some(Limit::Handler),
            (..MAX_NESTING, _) => Some(Limit::Nesting),
            _ => self.exceeded_nesting(),
        }
    }

    /// Runs a dispatch loop above the running coroutine's frames, or with `Beneath::Nothing` for all of them.
    #[inline(always)]
    fn reenter(
        &mut self,
        beneath: Beneath,
        link: Link,
        start: impl FnOnce(&mut Self) -> Transfer<L>,
    ) -> Reentry<(), L> {
        let coroutine = self.running();
        let depth = if beneath == Beneath::Nothing { 0 } else { self.stacks.thread.frames.len() };
        let outer = self.control.boundary.replace(Boundary { coroutine, depth, beneath });
        let may_overdraw = self.heap.allow_overdraft(false);
        let host_stack = self.take_host_stack(REENTRY_BYTES);
        self.note_boundary(true);
        self.control.reentries += 1;
        self.stacks.thread.start_waiting(link);

        let result = match start(self) {
            Transfer::Returned(_) if self.control.is_at_boundary(&self.stacks) => Ok(()),
            next => self.dispatch_reentered(Boundary { coroutine, depth, beneath }, next),
        };

        self.stacks.thread.end_wait(link);
        self.control.reentries -= 1;
        self.note_boundary(false);
        self.registers.host_stack = host_stack;
        self.heap.allow_overdraft(may_overdraw);
        self.control.boundary = outer;
        result
    }

    #[inline(never)]
    fn dispatch_reentered(&mut self, boundary: Boundary<L>, next: Transfer<L>) -> Reentry<(), L> {
        let coroutine = boundary.coroutine;
        let escape = match self.dispatch(boundary, next) {
            Stop::Returned => return Ok(()),
            Stop::Blocked(Transfer::Raise(error)) => Escape::Error(error),
            Stop::Blocked(Transfer::Request(Outcome::Switch(switch))) => Escape::Yield(switch),
            Stop::Blocked(Transfer::Request(Outcome::Fail)) => Escape::Failure,
            Stop::Blocked(Transfer::Request(Outcome::Halt(code))) => Escape::Halt(code),
            Stop::Blocked(_) => {
                self.heap.budget.exhaust();
                Escape::Stop
            }
        };
        // The run is ending, and the coroutines that the call had resumed end with it.
        while self.running() != coroutine {
            self.return_to_resumer(0, CoroutineStatus::Finished);
        }
        Err(Box::new(escape))
    }

    /// Has the native frame with this base go on at `then`, after a call of its own from which a yield has escaped.
    pub(crate) fn continue_at(&mut self, base: usize, then: Native<L>) {
        let frame = self.stacks.thread.frames.iter_mut().rfind(|frame| frame.base() == base);
        let frame = frame.expect("the frame is waiting");
        frame.results = Count::OPEN;
        frame.then = Some(then);
    }

    /// Whether guest code is running beneath a native function.
    pub(crate) fn is_reentered(&self) -> bool {
        self.control.reentries > 0
    }

    /// Has the coroutine whose stack is in the engine count as the running one, in place of `caller`.
    #[inline(never)]
    pub(crate) fn start_visit(&mut self, caller: Gc<Coroutine<L>>) -> Visit<L> {
        let callee = self.running();
        let callers_status = caller.status.replace(CoroutineStatus::Normal);
        let visit = Visit { caller, callers_status, status: callee.status.replace(CoroutineStatus::Running) };
        if visit.was_idle() {
            callee.resumer.set(Some(caller));
            self.heap.touch(callee);
        }
        visit
    }

    #[inline(never)]
    pub(crate) fn end_visit(&mut self, visit: Visit<L>) {
        if visit.was_idle() {
            self.running().resumer.set(None);
        }
        self.running().status.set(visit.status);
        visit.caller.status.set(visit.callers_status);
    }

    /// Resumes the coroutine whose stack is in the engine, with this many values on its top. Without frames, it
    /// calls the value beneath them. What it yields, returns or fails with stays on its top.
    pub(crate) fn resume_now(
        &mut self,
        resumer: Gc<Coroutine<L>>,
        count: usize,
    ) -> Result<Resumed, Escape<L>> {
        let coroutine = self.running();
        let inherited = self.with_thread(resumer, |thread| thread.nesting) + 1;
        if inherited.max(self.control.reentries) >= MAX_NESTING || !stack::has_room() {
            return Ok(Resumed::TooDeep);
        }
        self.stacks.thread.inherited = inherited;
        self.stacks.thread.nesting += inherited;
        let resumers_status = resumer.status.replace(CoroutineStatus::Normal);
        coroutine.status.set(CoroutineStatus::Running);
        coroutine.resumer.set(Some(resumer));
        self.heap.touch(coroutine);

        let result = self.reenter(Beneath::Nothing, Link::NONE, |vm| vm.go_on_with_top(count));

        coroutine.resumer.set(None);
        resumer.status.set(resumers_status);
        self.stacks.thread.disown_nesting();
        let (status, resumed) = match result.map_err(|escape| *escape) {
            Ok(()) => (CoroutineStatus::Finished, Ok(Resumed::Returned)),
            Err(Escape::Yield(switch)) => {
                self.wait_in_switch(&switch);
                (CoroutineStatus::Suspended, Ok(Resumed::Yielded(switch.count())))
            }
            Err(Escape::Failure) => (CoroutineStatus::Failed, Ok(Resumed::Failed)),
            Err(escape) => (CoroutineStatus::Failed, Err(escape)),
        };
        coroutine.status.set(status);
        resumed
    }

    fn go_on_with_top(&mut self, count: usize) -> Transfer<L> {
        let values = self.top() - count;
        let Some(frame) = self.stacks.thread.frames.last() else { return self.call_value(values - 1) };
        let (base, link) = (frame.base(), frame.link);
        if !link.has(Link::PASSES_ON) {
            return Transfer::Returned(values);
        }
        if self.stacks.thread.is_observed() || !link.has(Link::DIRECT) {
            self.move_down(values, base);
            return Transfer::Returned(base);
        }
        self.stacks.thread.frames.pop();
        self.move_down(values, base - 1);
        self.go_on_after_call(base - 1);
        self.hot_resume_entry().map_or(Transfer::Interpret, Transfer::EnterResumed)
    }
}
