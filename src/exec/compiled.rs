//! The boundary with compiled code: calling it, and the functions that it calls.
//!
//! # Soundness
//!
//! - A target's entry cell always holds an `Entry<L>`: one of the functions here, or installed code.
//!   Invalidated code is freed only by a full collection that finds no marker of it on any stack, and code
//!   that calls out has always left one.
//! - The code gets the one pointer to the engine while `run_code`'s caller waits, and passes it on to the
//!   functions here. So there is one `&mut Vm` in use at a time. The code loads the stack's address again after
//!   each such call.
//! - The `callee` register is read straight after the code has stored a split copy there, with no collection
//!   in between.
#![allow(unsafe_code)]

use std::mem::offset_of;
use std::ops::ControlFlow;

use super::dispatch::Stop;
use super::interpreter;
use crate::abi::{EntryPoints, Layout, Link, Status};
use crate::heap::{Gc, Value};
use crate::host::stack;
use crate::vm::{
    Activity, Beneath, Blocked, Boundary, Code, CodeId, Coroutine, Frame, Function, Language, Spot, State,
    Target, Thread, Transfer, Vm,
};

/// The host stack that a nested dispatch loop takes, generously.
const NESTED_LOOP_BYTES: i32 = 1536;

/// Likewise, what lies between compiled code and a callee that the engine calls for it.
pub(super) const DIRECT_CALL_BYTES: i32 = 768;

/// A call from compiled code into the interpreter costs as much as a few others, and so brings its callee's code nearer.
const CROSSING_WORK: u32 = 3;

type Entry<L> = extern "C" fn(*mut Vm<L>, u32, u32) -> i32;

/// A frame that has been popped, for a resume entry to go on with.
pub(super) struct Takeover<L: Language> {
    entry: Gc<Target<L>>,
    /// Where the frame's results belong.
    function: usize,
    argc: usize,
    /// How many frames lie beneath it.
    pub depth: usize,
    pub link: Link,
}

impl<L: Language> Takeover<L> {
    #[inline(always)]
    pub fn new(entry: Gc<Target<L>>, frame: &Frame<L>, depth: usize) -> Self {
        let argc = (frame.varargs + entry.parameters) as usize;
        Takeover { entry, function: frame.result_position(), argc, depth, link: frame.link }
    }
}

pub(super) fn entry_points<L: Language>() -> EntryPoints {
    EntryPoints {
        interpreted: enter_interpreted::<L> as *const () as usize,
        split: enter_split::<L> as *const () as usize,
        native: enter_native::<L> as *const () as usize,
        resuming: enter_resuming::<L> as *const () as usize,
        layout: Layout {
            finish_call: finish_call::<L> as *const () as usize,
            poll: poll::<L> as *const () as usize,
            thread: offset_of!(Vm<L>, stacks.thread) as i32,
            nesting: offset_of!(Thread<L>, nesting) as i32,
        },
    }
}

/// The position of the function whose frame starts this many bytes up the stack.
fn function_under(frame: u32) -> usize {
    frame as usize / Value::SIZE as usize - 1
}

impl<L: Language> Vm<L> {
    /// Charges the budget for the host's stack with an estimate, and gives the budget to go back to. What the host
    /// says is left overrules the estimates.
    #[inline(always)]
    pub(super) fn take_host_stack(&mut self, bytes: i32) -> i32 {
        let before = self.registers.host_stack;
        self.registers.host_stack = before.min(stack::budget()) - bytes;
        before
    }

    /// Runs compiled code in a frame at `base`, which was entered by `link`.
    #[inline(always)]
    fn enter(&mut self, target: Gc<Target<L>>, base: usize, argc: usize, link: Link) -> i32 {
        if !link.has(Link::TAIL) {
            return self.run_code(target, base, argc);
        }
        self.stacks.tail_calls.push((self.running(), base - 1));
        let status = self.run_code(target, base, argc);
        self.stacks.tail_calls.pop();
        status
    }

    #[inline(always)]
    fn run_code(&mut self, target: Gc<Target<L>>, base: usize, argc: usize) -> i32 {
        // SAFETY: a compiled target's cell holds an entry of this type, which the engine keeps
        // until no activation is left. The code accesses the engine only through the pointer.
        let entry: Entry<L> = unsafe { std::mem::transmute(target.entry.get()) };
        let room = self.registers.host_stack;
        self.stats.entered += 1;
        let frame = (base * Value::SIZE as usize) as u32;
        let status = self.timed(Activity::Compiled, |vm| entry(vm, frame, argc as u32));
        self.registers.host_stack = room;
        status
    }

    #[inline]
    pub(super) fn call_compiled(
        &mut self,
        function: usize,
        target: Gc<Target<L>>,
        link: Link,
    ) -> Transfer<L> {
        if !self.has_ready_code(function, target) {
            return self.push_frame(function, target, link);
        }
        // The code would refuse a call with too few arguments.
        self.pad_to(function + 1 + target.parameters as usize);
        let depth = self.stacks.thread.frames.len();
        let status = self.enter(target, function + 1, self.top() - function - 1, link);
        self.interpret_status(status, function, depth, link)
    }

    /// Whether the target has code that may start on a call at this position.
    #[inline(always)]
    pub(super) fn has_ready_code(&self, function: usize, target: Gc<Target<L>>) -> bool {
        matches!(target.state.get(), State::Compiled(_))
            && self.registers.host_stack > 0
            && self.may_run_compiled(function + 1)
    }

    /// The target of the value at a position, if its compiled code may start there.
    #[inline(always)]
    pub(super) fn compiled_callee(&self, function: usize) -> Option<Gc<Target<L>>> {
        let target = self.at(function).get::<Function<L>>()?.target;
        self.has_ready_code(function, target).then_some(target)
    }

    /// Calls a target that [has ready code](Self::has_ready_code). `None` if it has simply returned.
    #[inline(always)]
    pub(super) fn call_ready_code(
        &mut self,
        function: usize,
        target: Gc<Target<L>>,
        link: Link,
    ) -> Option<Transfer<L>> {
        let depth = self.stacks.thread.frames.len();
        self.pad_to(function + 1 + target.parameters as usize);
        let status = self.run_code(target, function + 1, self.top() - function - 1);
        if status < 0 {
            return Some(self.interpret_status(status, function, depth, link));
        }
        self.stacks.thread.top = function + status as usize;
        None
    }

    #[inline]
    fn interpret_status(&mut self, status: i32, function: usize, depth: usize, link: Link) -> Transfer<L> {
        match status {
            0.. => {
                self.stacks.thread.top = function + status as usize;
                Transfer::Returned(function)
            }
            Status::TAIL_CALL => {
                self.stacks.thread.top = function + 1 + self.registers.argc as usize;
                Transfer::Call(function, self.split_callee(), link.with(Link::TAIL))
            }
            Status::REFUSED => self.retry_refused(self.registers.code, function, link),
            _ => self.leave_code(depth, link),
        }
    }

    /// The split copy that compiled code has just named as its callee, if any.
    #[inline]
    fn split_callee(&self) -> Option<Gc<Target<L>>> {
        let address = self.registers.callee;
        // SAFETY: the code has just stored a target that it names, or 0.
        (address != 0).then(|| unsafe { Gc::at(address) })
    }

    /// Provides what a prologue found short, and calls again. If that cannot be done, the call is interpreted.
    #[inline(never)]
    fn retry_refused(&mut self, code: CodeId, function: usize, link: Link) -> Transfer<L> {
        let code = &self.jit.codes[code];
        let &Code { target, slots, .. } = code;
        let frame_bytes = code.cells.frame_bytes.get();
        self.stacks.thread.top = function + 1 + self.registers.argc as usize;
        self.pad_to(function + 1 + target.parameters as usize);
        if self.registers.host_stack < frame_bytes {
            self.registers.host_stack = 0;
        }
        // A split copy has no other root, if its site made a tail call.
        self.push(target);
        self.report_progress(target);
        let is_undisturbed = !self.heap.budget.is_spent() || !self.poll().needs_interpreter;
        self.pop();
        if is_undisturbed && self.try_grow_to(self.top() + 2 + slots as usize) {
            return Transfer::Call(function, Some(target), link);
        }
        self.push_frame(function, target, link)
    }

    /// Goes on in a loop entry. The top frame becomes compiled code's, and comes back by an exit.
    pub(super) fn enter_loop(&mut self, entry: Gc<Target<L>>) -> Transfer<L> {
        let Some((id, frame)) = self.take_frame_for(entry) else { return Transfer::Interpret };
        let depth = self.stacks.thread.frames.len();
        let spent_before = self.spent();
        let issued_before = self.pacing.issued;
        let failures_before = self.jit.codes[id].failures;
        self.enter(entry, frame.base(), frame.varargs as usize, frame.link);
        let next = self.leave_code(depth, frame.link);
        let has_failed = self.jit.codes[id].failures != failures_before;
        // Under the profiler a turn spends only parts of a unit, until a poll makes up for the rest.
        let spent = self.spent().saturating_sub(spent_before);
        let turns =
            if self.pacing.issued == issued_before { self.heap.budget.in_parts(spent) } else { spent };
        self.review_loop_run(id, turns, has_failed);
        next
    }

    /// Pops the top frame, if the entry's code can take it over.
    #[inline(always)]
    fn take_frame_for(&mut self, entry: Gc<Target<L>>) -> Option<(CodeId, Frame<L>)> {
        let State::Compiled(id) = entry.state.get() else { return None };
        let (base, code) = (self.frame().base(), &self.jit.codes[id]);
        let has_room = self.registers.host_stack >= code.cells.frame_bytes.get()
            && self.may_run_compiled(base)
            && self.try_grow_to(base + code.slots as usize + 1);
        has_room.then(|| (id, self.stacks.thread.frames.pop().expect("the entry's frame is on top")))
    }

    /// Goes on in the top frame's resume entry and, as each frame returns, in its caller's.
    /// No compiled code waits in this coroutine, since it has just been suspended.
    pub(super) fn enter_resumed(&mut self, entry: Gc<Target<L>>) -> Transfer<L> {
        let mut next = self.take_over(entry);
        loop {
            match next {
                ControlFlow::Continue(takeover) => {
                    let status = self.run_takeover(&takeover);
                    next = self.after_takeover(takeover, status);
                }
                ControlFlow::Break(next) => return next,
            }
        }
    }

    #[inline(always)]
    fn take_over(&mut self, entry: Gc<Target<L>>) -> ControlFlow<Transfer<L>, Takeover<L>> {
        match self.take_frame_for(entry) {
            Some((_, frame)) => {
                ControlFlow::Continue(Takeover::new(entry, &frame, self.stacks.thread.frames.len()))
            }
            None => ControlFlow::Break(Transfer::Interpret),
        }
    }

    #[inline(always)]
    pub(super) fn run_takeover(&mut self, takeover: &Takeover<L>) -> i32 {
        self.enter(takeover.entry, takeover.function + 1, takeover.argc, takeover.link)
    }

    /// A resume entry has ended with this status. Gives its caller's takeover, or else what happens next.
    #[inline(never)]
    pub(super) fn after_takeover(
        &mut self,
        ended: Takeover<L>,
        status: i32,
    ) -> ControlFlow<Transfer<L>, Takeover<L>> {
        let Takeover { function, depth, link, .. } = ended;
        if status == Status::EXIT
            && let Some((function, link)) = self.take_yield(link)
        {
            return ControlFlow::Break(self.call_to_yield(function, link));
        }
        if status < 0 {
            return ControlFlow::Break(self.interpret_status(status, function, depth, link));
        }
        self.stacks.thread.top = function + status as usize;
        if let Some(next) = self.return_to_guest(function) {
            return ControlFlow::Break(next);
        }
        match self.hot_resume_entry() {
            Some(callers) => self.take_over(callers),
            None => ControlFlow::Break(Transfer::Interpret),
        }
    }

    /// Runs a dispatch loop for compiled code that has made a call, and gives the call's status.
    fn nest(&mut self, function: usize, depth: usize, next: Transfer<L>) -> i32 {
        self.nest_in(self.running(), function, depth, next)
    }

    /// Interprets the top frame, which is not observed, as the first turn of a nested dispatch loop.
    #[inline(always)]
    fn interpret_for_compiled(&mut self, caller: Gc<Coroutine<L>>, function: usize, depth: usize) -> i32 {
        let boundary = Boundary { coroutine: caller, depth, beneath: Beneath::CompiledCode };
        let outer = self.control.boundary.replace(boundary);
        let host_stack = self.take_host_stack(NESTED_LOOP_BYTES);
        let next = self.timed(Activity::Interpreter, |vm| interpreter::run(vm, false));
        self.registers.host_stack = host_stack;
        self.end_first_turn(outer, function, next)
    }

    /// Goes back to the outer boundary, and gives the call's status. If the turn has ended the call, no loop is needed.
    #[inline(always)]
    pub(super) fn end_first_turn(
        &mut self,
        outer: Option<Boundary<L>>,
        function: usize,
        next: Transfer<L>,
    ) -> i32 {
        let has_returned = matches!(next, Transfer::Returned(_)) && self.control.is_at_boundary(&self.stacks);
        let own = std::mem::replace(&mut self.control.boundary, outer);
        if has_returned {
            return self.result_count(function);
        }
        let Boundary { coroutine, depth, .. } = own.expect("the turn had a boundary");
        self.nest_in(coroutine, function, depth, next)
    }

    /// As `nest`, for code whose coroutine may have resumed another.
    fn nest_in(&mut self, caller: Gc<Coroutine<L>>, function: usize, depth: usize, next: Transfer<L>) -> i32 {
        let host_stack = self.take_host_stack(NESTED_LOOP_BYTES);
        let stop = self.dispatch(Boundary { coroutine: caller, depth, beneath: Beneath::CompiledCode }, next);
        self.registers.host_stack = host_stack;
        match stop {
            Stop::Returned => self.result_count(function),
            Stop::Blocked(transfer) => {
                self.control.unwinding.blocked = Some(Blocked { transfer, depth, coroutine: self.running() });
                self.switch_to(Some(caller));
                Status::UNWIND
            }
        }
    }

    /// Makes the tail calls that go from compiled code to compiled code. Gives the last status, and the link of the
    /// call that gave it.
    #[inline(always)]
    fn follow_tail_calls(&mut self, function: usize, mut status: i32) -> (i32, Link) {
        let mut link = Link::NONE;
        while status == Status::TAIL_CALL {
            let target = self.split_callee().unwrap_or_else(|| self.target_at(function));
            let argc = self.registers.argc;
            if argc < target.parameters || !self.has_ready_code(function, target) {
                break;
            }
            link = Link::TAIL;
            status = self.enter(target, function + 1, argc as usize, link);
        }
        (status, link)
    }

    /// Goes on with a call that has not simply returned, for as long as that needs no dispatch loop.
    fn go_on_with_call(&mut self, function: usize, status: i32) -> i32 {
        // A callee that unwinds comes back in the coroutine that it unwound for.
        let (caller, depth) = (self.running(), self.stacks.thread.frames.len());
        let host_stack = self.take_host_stack(DIRECT_CALL_BYTES);
        let (status, link) = self.follow_tail_calls(function, status);
        if status >= 0 && !self.heap.budget.is_spent() {
            self.registers.host_stack = host_stack;
            return status;
        }
        let mut next = self.interpret_status(status, function, depth, link);
        while let Transfer::Call(at, target, link) = next
            && self.stacks.thread.frames.len() == depth
        {
            next = self.call(at, target, link);
        }
        self.registers.host_stack = host_stack;
        match next {
            Transfer::Returned(_)
                if self.stacks.thread.frames.len() == depth && !self.heap.budget.is_spent() =>
            {
                self.result_count(function)
            }
            next => self.nest_in(caller, function, depth, next),
        }
    }

    /// Compiled code reads a first result without asking whether there is one.
    #[inline(always)]
    fn result_count(&mut self, function: usize) -> i32 {
        let count = self.top() - function;
        if count == 0 {
            self.set_at(function, Value::NIL);
        }
        count as i32
    }

    /// Calls a function that had no code when compiled code called it.
    fn call_for_compiled(&mut self, frame: u32, argc: u32, split: Option<Gc<Target<L>>>) -> i32 {
        let function = function_under(frame);
        let depth = self.stacks.thread.frames.len();
        self.stacks.thread.top = function + 1 + argc as usize;
        let target = split.unwrap_or_else(|| self.target_at(function));
        if !target.is_plain.get() || self.stacks.thread.is_observed() {
            return self.nest(function, depth, Transfer::Call(function, Some(target), Link::NONE));
        }
        target.profile.count_iterations(CROSSING_WORK);
        if target.profile.count_call() && self.consider_compiling(target) {
            return self.nest(function, depth, Transfer::Call(function, Some(target), Link::NONE));
        }
        match self.push_frame(function, target, Link::NONE) {
            Transfer::Interpret => self.interpret_for_compiled(self.running(), function, depth),
            next => self.nest(function, depth, next),
        }
    }
}

/// The entry of a function without code.
extern "C" fn enter_interpreted<L: Language>(vm: &mut Vm<L>, frame: u32, argc: u32) -> i32 {
    vm.call_for_compiled(frame, argc, None)
}

/// The entry of a split copy without code. The function does not lead to it, so the caller names it.
extern "C" fn enter_split<L: Language>(vm: &mut Vm<L>, frame: u32, argc: u32) -> i32 {
    vm.call_for_compiled(frame, argc, vm.split_callee())
}

#[inline(never)]
extern "C" fn enter_native<L: Language>(vm: &mut Vm<L>, frame: u32, argc: u32) -> i32 {
    let function = function_under(frame);
    let depth = vm.stacks.thread.frames.len();
    vm.stacks.thread.top = function + 1 + argc as usize;
    let next = vm.call_native(function, vm.target_at(function), Link::NONE);
    match next {
        Transfer::Returned(_) if vm.stacks.thread.frames.len() == depth => vm.result_count(function),
        next => vm.nest(function, depth, next),
    }
}

/// The entry of a native function that has resumed a coroutine.
extern "C" fn enter_resuming<L: Language>(vm: &mut Vm<L>, frame: u32, argc: u32) -> i32 {
    let function = function_under(frame);
    vm.stacks.thread.top = function + 1 + argc as usize;
    if let Some(call) = vm.foresee_switch(function)
        && let Some(status) = vm.round_trip(&call)
    {
        return status;
    }
    resume_for_compiled(vm, frame, argc)
}

/// Mostly the coroutine is interpreted until it yields, and that ends the call.
#[inline(never)]
fn resume_for_compiled<L: Language>(vm: &mut Vm<L>, frame: u32, argc: u32) -> i32 {
    let (caller, function, depth) = (vm.running(), function_under(frame), vm.stacks.thread.frames.len());
    let Some(passed) = vm.foresee_switch(function).and_then(|call| vm.resume_quickly(&call, Link::NONE))
    else {
        return enter_native(vm, frame, argc);
    };
    match vm.after_resume(passed) {
        Transfer::Interpret => vm.interpret_for_compiled(caller, function, depth),
        next => vm.nest_in(caller, function, depth, next),
    }
}

/// Takes a call that gave an unusual status as far as it can go with its caller still compiled.
extern "C" fn finish_call<L: Language>(vm: &mut Vm<L>, frame: u32, status: i32) -> i32 {
    if status >= 0 {
        vm.stacks.thread.top = function_under(frame) + status as usize;
        if let Some(stop) = vm.due_stop() {
            return vm.nest(function_under(frame), vm.stacks.thread.frames.len(), stop);
        }
        vm.poll_after_return();
    }
    if status >= 0 || status == Status::UNWIND {
        return status;
    }
    let function = function_under(frame);
    let Some(depth) = vm.control.unwinding.blocked.as_ref().map(|blocked| blocked.depth) else {
        return vm.go_on_with_call(function, status);
    };
    // The callee has left for what is blocked. Its caller follows, unless the callee catches that.
    let earlier_frames = vm.control.unwinding.frames.len();
    let next = vm.take_exit();
    if !vm.control.unwinding.is_caught_from(earlier_frames) {
        return Status::UNWIND;
    }
    let next = vm.adopt_unwound(next, depth, Link::NONE);
    vm.nest(function, depth, next)
}

/// Polls in place, with the live values spilled below `top`. Says whether the code must leave.
extern "C" fn poll<L: Language>(vm: &mut Vm<L>, top: u32, code: CodeId) -> i32 {
    vm.stacks.thread.top = top as usize / Value::SIZE as usize;
    let mut spot = Spot::Top;
    // Code from before the profiler was started does not tell these.
    if vm.is_profiling() && !vm.jit.codes[code].is_stale() {
        vm.count_turns(vm.registers.turn_parts);
        spot = Spot::Poll(code, vm.registers.poll_number);
        if vm.registers.turn_parts == 0 {
            // Only the profiler polls here, perhaps in the midst of a statement, where no finalizer may run.
            // The budget stays spent until a loop or a call polls.
            vm.sample(spot);
            return false.into();
        }
    }
    vm.report_progress(vm.jit.codes[code].target);
    let polled = vm.poll_at(spot);
    vm.consider_reentry(code);
    (polled.needs_interpreter || polled.changed_fields || vm.jit.codes[code].is_stale()).into()
}
