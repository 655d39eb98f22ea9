//! The dispatch loop: whatever moves control between frames, tiers and coroutines.
//!
//! Compiled code that calls uncompiled code starts a nested loop, with a [`Boundary`] at the frames
//! that existed then. The compiled frames there are in no list. What needs them, such as a yield, is
//! *blocked*: it is set aside while they write themselves back, and the next loop out goes on with it.

use super::interpreter;
use crate::abi::{After, Count, Link, MAX_NESTING};
use crate::heap::{Gc, Value};
use crate::vm::{
    Activity, Beneath, Boundary, CoroutineStatus, Frame, Function, Language, Limit, Native, NativeResult,
    Outcome, Spot, State, Switch, Target, Transfer, Vm, cost_of,
};

/// What an error handler may add once the limit is reached.
pub(super) const HANDLER_NESTING: u32 = 20;

/// How a dispatch loop ends.
pub(super) enum Stop<L: Language> {
    /// The results are on the stack, in their function's place.
    Returned,
    /// This cannot be done above the boundary.
    Blocked(Transfer<L>),
}

impl<L: Language> Vm<L> {
    pub(super) fn dispatch(&mut self, boundary: Boundary<L>, next: Transfer<L>) -> Stop<L> {
        let outer = self.control.boundary.replace(boundary);
        let stop = self.timed(
            Activity::Interpreter,
            #[inline(always)]
            |vm| vm.take_turns(next),
        );
        self.control.boundary = outer;
        stop
    }

    #[inline(always)]
    fn take_turns(&mut self, mut next: Transfer<L>) -> Stop<L> {
        loop {
            next = match next {
                Transfer::Interpret if self.stacks.thread.is_observed() => self.interpret_observed(),
                Transfer::Continue if self.stacks.thread.is_observed() => interpreter::step(self, true),
                Transfer::Interpret => interpreter::run(self, false),
                Transfer::Continue => interpreter::run(self, true),
                Transfer::Poll => self.poll_between_nodes(),
                Transfer::EnterLoop(entry) => self.enter_loop(entry),
                Transfer::EnterResumed(entry) => self.enter_resumed(entry),
                Transfer::CallToYield(function, link) => self.call_to_yield(function, link),
                Transfer::Call(function, target, link) => self.call(function, target, link),
                Transfer::Returned(_) if self.control.is_at_boundary(&self.stacks) => {
                    return Stop::Returned;
                }
                Transfer::Returned(first) if self.heap.budget.is_spent() => {
                    self.poll_and_judge(Some(first)).unwrap_or_else(|| self.deliver(first))
                }
                Transfer::Returned(first) => self.deliver_with(first, Self::continue_native),
                Transfer::Raise(_) if self.is_raised_past_boundary() => {
                    return Stop::Blocked(next);
                }
                Transfer::Raise(error) => self.raise(error),
                Transfer::Request(Outcome::Inspect(levels, _)) if self.hides_frames_within(levels) => {
                    return Stop::Blocked(next);
                }
                Transfer::Request(Outcome::Inspect(_, then)) => self.run_native(then),
                Transfer::Request(Outcome::Halt(_)) | Transfer::Wait | Transfer::Stop(..) => {
                    return Stop::Blocked(next);
                }
                Transfer::Request(
                    Outcome::Switch(Switch { to: None, .. }) | Outcome::Fail | Outcome::Finish,
                ) if self.has_boundary_here() => {
                    return Stop::Blocked(next);
                }
                Transfer::Request(Outcome::Switch(switch)) => self.switch(switch),
                Transfer::Request(request) => self.serve(request),
            };
        }
    }

    /// Whether leaving the running coroutine must be left to a dispatch loop further out.
    #[inline]
    pub(super) fn has_boundary_here(&self) -> bool {
        self.control.boundary_in(&self.stacks).is_some()
    }

    fn is_raised_past_boundary(&self) -> bool {
        self.control.boundary_in(&self.stacks).is_some_and(|boundary| {
            let frames = &self.stacks.thread.frames[boundary.depth..];
            boundary.beneath != Beneath::Nothing && !frames.iter().rev().any(Frame::is_protected)
        })
    }

    /// `levels` is that of [`Outcome::Inspect`].
    fn hides_frames_within(&self, levels: usize) -> bool {
        let hides = |boundary: &Boundary<L>| boundary.beneath == Beneath::CompiledCode;
        if levels == usize::MAX {
            return self.control.boundary.as_ref().is_some_and(hides);
        }
        let is_near = |boundary: &Boundary<L>| self.stacks.thread.frames.len() - boundary.depth <= levels;
        self.control.boundary_in(&self.stacks).is_some_and(|boundary| hides(boundary) && is_near(boundary))
    }

    /// Calls whatever value lies at the position.
    pub(super) fn call_value(&mut self, at: usize) -> Transfer<L> {
        while self.at(at).get::<Function<L>>().is_none() {
            if let Err(error) = L::make_callable(self, at) {
                return Transfer::Raise(error);
            }
        }
        Transfer::Call(at, None, Link::NONE)
    }

    #[inline(always)]
    pub(super) fn target_at(&self, function: usize) -> Gc<Target<L>> {
        self.at(function).get::<Function<L>>().expect("only functions are called").target
    }

    #[inline]
    pub(super) fn call(&mut self, function: usize, target: Option<Gc<Target<L>>>, link: Link) -> Transfer<L> {
        let target = target.unwrap_or_else(|| self.target_at(function));
        match target.state.get() {
            State::Native => self.call_native(function, target, link),
            State::Compiled(_) => self.call_compiled(function, target, link),
            _ => {
                target.profile.count_call();
                self.call_counted(function, target, link)
            }
        }
    }

    /// Goes on with an interpreted call that the profile has counted.
    pub(super) fn call_counted(&mut self, function: usize, target: Gc<Target<L>>, link: Link) -> Transfer<L> {
        if target.profile.is_hot() && self.consider_compiling(target) {
            return self.call_compiled(function, target, link);
        }
        self.push_frame(function, target, link)
    }

    pub(super) fn push_frame(&mut self, function: usize, target: Gc<Target<L>>, link: Link) -> Transfer<L> {
        let (parameters, mut frame) = (target.parameters as usize, Frame::new(target, function + 1, link));
        self.pad_to(function + 1 + parameters);
        if target.is_vararg {
            (frame.base, frame.varargs) =
                (self.top() as u32 + 1, (self.top() - function - 1 - parameters) as u32);
        }
        if let Err(error) = self.ensure_slots(frame.base() + target.slots as usize) {
            return Transfer::Raise(error);
        }
        if target.is_vararg {
            // The function and its parameters move above the further arguments.
            let stack = &mut self.stacks.thread.stack;
            for offset in 0..=parameters {
                stack[frame.base() - 1 + offset] = std::mem::take(&mut stack[function + offset]);
            }
        }
        self.stacks.thread.frames.push(frame);
        if target.calls.replace(target.calls.get() + 1) == 0 {
            self.report_first_run(target);
        }
        if self.spend(cost_of(target.nodes.len())) { Transfer::Poll } else { Transfer::Interpret }
    }

    #[inline(always)]
    pub(super) fn call_native(&mut self, function: usize, target: Gc<Target<L>>, link: Link) -> Transfer<L> {
        self.stacks.thread.frames.push(Frame::native(target, function + 1, link));
        self.heap.budget.tick();
        let native = target.native.expect("the target is native");
        if self.stacks.thread.is_observed() {
            self.start_observed_native(native)
        } else {
            self.run_native(native)
        }
    }

    #[inline(always)]
    fn invoke_native(&mut self, native: Native<L>) -> NativeResult<L> {
        self.heap.allow_overdraft(true);
        let result = self.timed(Activity::Library, native);
        self.heap.allow_overdraft(false);
        result
    }

    #[inline(always)]
    pub(super) fn run_native(&mut self, native: Native<L>) -> Transfer<L> {
        let result = self.invoke_native(native);
        self.end_native(result)
    }

    #[inline(always)]
    pub(super) fn end_native(&mut self, result: NativeResult<L>) -> Transfer<L> {
        match result {
            Ok(Outcome::Return(count))
                if !self.heap.budget.is_spent() && !self.stacks.thread.is_observed() =>
            {
                self.return_from_native(count)
            }
            other => self.suspend_native(other),
        }
    }

    #[inline(always)]
    fn return_from_native(&mut self, count: usize) -> Transfer<L> {
        let results = self.stacks.thread.frames.pop().expect("the native frame is on top").base() - 1;
        self.move_down(self.top() - count, results);
        Transfer::Returned(results)
    }

    #[inline(never)]
    fn suspend_native(&mut self, result: NativeResult<L>) -> Transfer<L> {
        if self.heap.budget.is_spent() {
            self.sample(Spot::Top);
        }
        if let Some(stop) = self.due_stop() {
            return stop;
        }
        match result {
            Ok(Outcome::Return(count)) if self.has_no_room() => {
                self.stacks.thread.top -= count;
                Transfer::Raise(L::limit_error(Limit::Memory))
            }
            Ok(Outcome::Return(count)) => {
                let observer = self.stacks.thread.is_observed().then(|| self.observe_return(count)).flatten();
                observer.unwrap_or_else(|| self.return_from_native(count))
            }
            Ok(Outcome::Call { arguments, results, mode, then }) => match self.wait(mode.0, results, then) {
                Ok(()) => self.call_value(self.top() - arguments - 1),
                Err(error) => Transfer::Raise(error),
            },
            Ok(Outcome::Resume(coroutine, count, then)) => {
                Transfer::Request(Outcome::Switch(Switch::opaque(Some(coroutine), count, then)))
            }
            Ok(Outcome::Yield(count, then)) => {
                Transfer::Request(Outcome::Switch(Switch::opaque(None, count, then)))
            }
            Ok(request) => Transfer::Request(request),
            Err(error) => Transfer::Raise(error),
        }
    }

    #[inline(always)]
    pub(super) fn wait(&mut self, link: Link, results: Count, then: Native<L>) -> Result<(), L::Error> {
        let frame = self.frame_mut();
        (frame.link, frame.results, frame.then) = (frame.link.with(link), results, Some(then));
        self.stacks.thread.start_waiting(link);
        match link.has(Link::WAITING) && self.stacks.thread.nesting >= MAX_NESTING {
            true => self.exceeded_nesting().map_or(Ok(()), |limit| Err(L::limit_error(limit))),
            false => Ok(()),
        }
    }

    /// Only an error's handler may go past the limit. The count can also jump past it, since
    /// wrappers that were inlined count all at once, at the next real call.
    #[cold]
    pub(super) fn exceeded_nesting(&self) -> Option<Limit> {
        self.spend_on_values(self.stacks.thread.frames.len());
        let unwinder = self.language.unwinder().map(|function| function.target);
        let handling = self.stacks.thread.frames.iter().skip_while(|frame| Some(frame.target) != unwinder);
        match handling.filter(|frame| frame.link.has(Link::WAITING)).count() as u32 {
            waiting if waiting == 0 || self.stacks.thread.nesting == MAX_NESTING => Some(Limit::Nesting),
            waiting if waiting.min(self.stacks.thread.nesting - MAX_NESTING) >= HANDLER_NESTING => {
                Some(Limit::Handler)
            }
            _ => None,
        }
    }

    /// The top frame has made a [direct](Link::DIRECT) call, whose results lie from `first` up.
    #[inline(always)]
    pub(super) fn go_on_after_call(&mut self, first: usize) {
        let caller = self.frame_mut();
        caller.node = caller.node.wrapping_add(1);
        if let Some(count) = caller.results.fixed() {
            self.resize_to(first + count);
        }
    }

    /// Hands results through any protected frames to a guest's frame that goes on at its next node.
    /// Where it is not as simple as that, gives what happens instead.
    #[inline(always)]
    pub(super) fn return_to_guest(&mut self, mut first: usize) -> Option<Transfer<L>> {
        loop {
            match self.stacks.thread.frames.last().filter(|_| !self.heap.budget.is_spent()) {
                Some(caller) if caller.target.native.is_none() && caller.after == After::Next => break,
                Some(caller) if caller.is_protected() => match self.deliver(first) {
                    Transfer::Returned(results) => first = results,
                    next => return Some(next),
                },
                _ => return Some(Transfer::Returned(first)),
            }
        }
        self.go_on_after_call(first);
        None
    }

    /// Hands results to the top frame, or to the resumer if there is none.
    #[inline(always)]
    pub(super) fn deliver(&mut self, first: usize) -> Transfer<L> {
        self.deliver_with(first, Self::run_native)
    }

    /// As `deliver`, where `run` runs a native function's continuation.
    #[inline(always)]
    fn deliver_with(
        &mut self,
        first: usize,
        run: impl FnOnce(&mut Self, Native<L>) -> Transfer<L>,
    ) -> Transfer<L> {
        let Some(frame) = self.stacks.thread.frames.last_mut() else {
            return self.finish_coroutine(self.top() - first);
        };
        let (results, after, then, link) = (frame.results, frame.after, frame.then, frame.link);
        if link.has(Link::LEADS_WITH_TRUE) && !link.has(Link::PASSES_ON) && !self.stacks.thread.is_observed()
        {
            return Transfer::Returned(self.return_from_wrapper(first));
        }
        let frame = self.frame_mut();
        if then.is_none() && after == After::Next {
            frame.node = frame.node.wrapping_add(1);
        }
        if let Some(count) = results.fixed() {
            self.resize_to(first + count);
        }
        match then {
            Some(then) => {
                self.end_native_wait();
                run(self, then)
            }
            None if after == After::Continuation => Transfer::Continue,
            None if after == After::Return => {
                let first = match self.observe_passing_on(first) {
                    Ok(first) => first,
                    Err(observer) => return observer,
                };
                let results = self.stacks.thread.frames.pop().expect("the frame is on top").result_position();
                self.move_down(first, results);
                Transfer::Returned(results)
            }
            None => Transfer::Interpret,
        }
    }

    /// Does what the continuation of the wrapper on top would, and gives the position of its results.
    #[inline(always)]
    fn return_from_wrapper(&mut self, first: usize) -> usize {
        let frame = self.stacks.thread.frames.pop().expect("the wrapper's frame is on top");
        self.stacks.thread.end_wait(frame.link);
        self.heap.budget.tick();
        self.set_at(frame.base() - 1, Value::bool(true));
        self.move_down(first, frame.base());
        frame.base() - 1
    }

    #[inline(always)]
    fn end_native_wait(&mut self) {
        self.stacks.thread.stop_waiting(self.stacks.thread.frames.len() - 1);
        // Native functions can call one another for ever.
        self.heap.budget.tick();
    }

    /// Runs a continuation. A sort calls its comparison millions of times, so for as long as compiled code
    /// answers at once, this goes on without the dispatch loop.
    #[inline(never)]
    fn continue_native(&mut self, mut native: Native<L>) -> Transfer<L> {
        loop {
            let (arguments, results, mode, then) = match self.invoke_native(native) {
                Ok(Outcome::Call { arguments, results, mode, then }) if !self.heap.budget.is_spent() => {
                    (arguments, results, mode, then)
                }
                result => return self.end_native(result),
            };
            if let Err(error) = self.wait(mode.0, results, then) {
                return Transfer::Raise(error);
            }
            let function = self.top() - arguments - 1;
            let Some(target) = self.compiled_callee(function) else { return self.call_value(function) };
            if let Some(next) = self.call_ready_code(function, target, Link::NONE) {
                return next;
            }
            if self.heap.budget.is_spent() {
                return Transfer::Returned(function);
            }
            if let Some(count) = results.fixed() {
                self.resize_to(function + count);
            }
            self.end_native_wait();
            native = then;
        }
    }

    fn raise(&mut self, error: L::Error) -> Transfer<L> {
        if self.stacks.thread.frames.last().is_some_and(|frame| frame.target.native.is_none()) {
            self.cover_frame();
        }
        let value = L::error_value(self, error);
        let Some(unwinder) = self.language.unwinder() else {
            self.push(value);
            return Transfer::Request(Outcome::Fail);
        };
        self.push(unwinder);
        self.push(value);
        Transfer::Call(self.top() - 2, None, Link::NONE)
    }

    /// Its results are this many values on top.
    fn finish_coroutine(&mut self, count: usize) -> Transfer<L> {
        let ended = self.running();
        let first = self.return_to_resumer(count, CoroutineStatus::Finished);
        ended.drop_stack();
        Transfer::Returned(first)
    }

    fn serve(&mut self, request: Outcome<L>) -> Transfer<L> {
        let served = match request {
            Outcome::Fail => Ok(Transfer::Returned(self.return_to_resumer(1, CoroutineStatus::Failed))),
            Outcome::Finish => Ok(self.finish_coroutine(0)),
            Outcome::Poll(then) => self.wait(Link::NONE, Count::exactly(0), then).map(|()| {
                let next = self.poll_and_judge(Some(self.top()));
                next.or_else(|| self.start_pending_call()).unwrap_or(Transfer::Returned(self.top()))
            }),
            Outcome::Await(then) => self.wait(Link::NONE, Count::OPEN, then).map(|()| Transfer::Wait),
            _ => unreachable!("the dispatch loop handles the other outcomes"),
        };
        served.unwrap_or_else(Transfer::Raise)
    }

    /// Calls the pending call of the language on top of the stack, if it has one now.
    pub(super) fn start_pending_call(&mut self) -> Option<Transfer<L>> {
        let function = L::pending_call(self)?;
        let frame = self.frame_mut();
        (frame.results, frame.after) = (Count::exactly(0), After::Again);
        self.push(function);
        Some(Transfer::Call(self.top() - 1, None, Link::NONE))
    }
}
