//! Calls, returns and back edges in the interpreter. The common cases stay in its loop.

use super::{Flow, Interpreter};
use crate::abi::{After, Count, Link};
use crate::heap::{Collection, Gc, Heap, Value};
use crate::vm::{
    Frame, Function, Language, Node, Slot, Slow, SlowPath, Spot, Target, Thread, Transfer, Vm, Wrapper,
};

/// # Safety
/// Both must point into the stack.
#[inline(always)]
unsafe fn copy(from: *const Value, to: *mut Value) {
    // SAFETY: the caller's promise.
    unsafe { to.write((*from).read_in_parts()) }
}

#[inline(always)]
fn top_frame<L: Language>(thread: &mut Thread<L>) -> &mut Frame<L> {
    // SAFETY: the interpreter runs only while there is a frame.
    unsafe { thread.frames.last_mut().unwrap_unchecked() }
}

/// Counts a call to a plain target, and says whether it can start without the engine's help.
#[inline(always)]
fn can_start<L: Language>(thread: &Thread<L>, heap: &Heap, target: Gc<Target<L>>, base: usize) -> bool {
    heap.budget.tick();
    !target.profile.count_call()
        && base + target.slots as usize <= thread.stack.len()
        && !heap.budget.is_spent()
}

/// The poll that follows would not see the function that has used the budget up.
#[cold]
#[inline(never)]
fn leave_spent<L: Language>(vm: &mut Vm<L>, target: Gc<Target<L>>, node: &Node<L>) -> Flow {
    vm.sample(Spot::Returned(target, target.index_of(node)));
    Flow::Leave
}

impl<L: Language> Interpreter<'_, L> {
    #[inline(always)]
    pub(super) fn top_frame(&mut self) -> &mut Frame<L> {
        top_frame(&mut self.vm.stacks.thread)
    }

    /// Picks up wherever the engine has left off.
    #[inline(always)]
    pub(super) fn go_on(&mut self, flow: Flow) -> Flow {
        if flow == Flow::Stay {
            let &mut Frame { node, target, base, .. } = self.top_frame();
            (self.node, self.target, self.frame) =
                (node, target, self.vm.registers.stack.wrapping_add(base as usize));
        }
        flow
    }

    #[inline(always)]
    pub(super) fn count(&mut self, node: &Node<L>, first: *mut Value, count: Count) -> usize {
        if let Some(fixed) = count.fixed() {
            return fixed;
        }
        let count = self.vm.stacks.thread.top - self.position(first);
        node.profile_open_count(count);
        self.vm.spend_on_values(count);
        count
    }

    /// Open values may fill the stack to its end, as those of a switch do.
    #[inline(always)]
    pub(super) fn has_slot_above_top(&self) -> bool {
        self.vm.top() < self.vm.stacks.thread.stack.len()
    }

    /// The target to call, counted in the node's profile.
    #[inline(always)]
    fn callee(&mut self, node: &Node<L>, function: *mut Value) -> Gc<Target<L>> {
        // SAFETY: the slot lies in the frame, and the node has checked that it holds a function.
        let callee = unsafe { Gc::<Function<L>>::at((*function).bits() as usize) }.target;
        match node.calls.first().and_then(|call| call.hit(callee)) {
            Some(target) => target,
            None => self.vm.profile_call(self.target, node, callee),
        }
    }

    /// Goes on at the first node of a frame that has just been pushed.
    #[inline(always)]
    fn start(&mut self, pushed: &Frame<L>, slots: *mut Value, argc: usize) -> Flow {
        let target = pushed.target;
        for missing in argc..target.parameters as usize {
            // SAFETY: `can_start` has found room for the frame.
            unsafe { slots.add(missing).write(Value::NIL) };
        }
        target.calls.set(target.calls.get() + 1);
        self.node = pushed.node;
        self.frame = slots;
        self.target = target;
        Flow::Stay
    }

    #[inline(always)]
    pub(super) fn call_function(
        &mut self,
        node: &Node<L>,
        function: Slot,
        arguments: Count,
        results: Count,
        after: After,
    ) -> Flow {
        let slots = self.slot(function).wrapping_add(1);
        let argc = self.count(node, slots, arguments);
        let target = self.callee(node, self.slot(function));
        let base = self.position(slots);
        let link = if after == After::Next { Link::DIRECT } else { Link::NONE };
        let thread = &mut *self.vm.stacks.thread;
        let caller = top_frame(thread);
        (caller.node, caller.results, caller.after) = (node, results, after);
        let is_plain = target.is_plain.get();
        if is_plain && can_start(thread, &self.vm.heap, target, base) {
            let callee = Frame::new(target, base, link);
            thread.frames.push(Frame { ..callee });
            return self.start(&callee, slots, argc);
        }
        thread.top = base + argc;
        let flow = match target.native {
            Some(_) if link.has(Link::DIRECT) && target.switches.get() => {
                self.vm.switch_from_node(base - 1, target)
            }
            Some(_) if link.has(Link::DIRECT) => self.vm.call_native_from_node(base - 1, target),
            None if link.has(Link::DIRECT) && !is_plain => self.vm.call_code_from_node(base - 1, target),
            _ => self.vm.call_from_node(base - 1, target, link, is_plain),
        };
        self.go_on(flow)
    }

    #[inline(always)]
    pub(super) fn call_wrapped(
        &mut self,
        node: &Node<L>,
        wrapper: &Wrapper<L>,
        function: Slot,
        arguments: usize,
        results: Count,
        after: After,
    ) -> Flow {
        let callee = self.slot(function + 1 + wrapper.kept);
        let (target, at) = (self.callee(node, callee), self.position(callee));
        let caller = self.top_frame();
        (caller.node, caller.results, caller.after) = (node, results, after);
        self.vm.stacks.thread.top = at + 1 + arguments;
        self.vm.stacks.thread.frames.push(Frame::native(wrapper.target, at - wrapper.kept, Link::NONE));
        let flow = match self.vm.wait(wrapper.mode.0, Count::OPEN, wrapper.then) {
            Ok(()) => self.vm.call_from_wrapper(at, target),
            Err(error) => self.vm.flow(Transfer::Raise(error)),
        };
        self.go_on(flow)
    }

    #[inline(always)]
    pub(super) fn replace_frame(&mut self, node: &Node<L>, function: Slot, arguments: Count) -> Flow {
        let argc = self.count(node, self.slot(function + 1), arguments);
        let target = self.callee(node, self.slot(function));
        let (from, base) = (self.position(self.slot(function)), self.position(self.frame));
        let (thread, budget) = (&mut *self.vm.stacks.thread, &self.vm.heap.budget);
        let is_ready = target.is_plain.get() && !target.profile.is_hot() && !budget.is_spent();
        if is_ready && !self.target.is_vararg && base + target.slots as usize <= thread.stack.len() {
            budget.tick();
            target.profile.count_call();
            let frame = top_frame(thread);
            let callee = Frame::new(target, base, frame.link.with(Link::TAIL));
            *frame = Frame { ..callee };
            for index in 0..=argc.min(target.parameters as usize) {
                // SAFETY: the function and its arguments lie in the stack, above where they go.
                unsafe { copy(self.slot(function).add(index), self.frame.sub(1).add(index)) };
            }
            return self.start(&callee, self.frame, argc);
        }
        self.vm.stacks.thread.top = from + 1 + argc;
        self.top_frame().node = node;
        let flow = self.vm.tail_call_from_node(from, Some(target));
        self.go_on(flow)
    }

    #[inline(always)]
    pub(super) fn return_values(&mut self, node: &Node<L>, first: Slot, results: Count) -> Flow {
        let first = self.slot(first);
        let count = self.count(node, first, results);
        let stack = self.vm.registers.stack;
        let thread = &mut *self.vm.stacks.thread;
        // SAFETY: the interpreter runs only while there is a frame.
        let frame = unsafe { thread.frames.pop().unwrap_unchecked() };
        let position = frame.result_position();
        let to = stack.wrapping_add(position);
        // SAFETY: the results lie in the stack, above where they go.
        unsafe {
            match count {
                1 => copy(first, to),
                _ => (0..count).for_each(|index| copy(first.add(index), to.add(index))),
            }
        }
        thread.top = position + count;
        if !frame.link.has(Link::DIRECT) || self.vm.heap.budget.is_spent() {
            self.vm.control.returned = position;
            if self.vm.heap.budget.is_spent() {
                return leave_spent(self.vm, self.target, node);
            }
            let flow =
                if frame.link.has(Link::WRAPPED) { self.vm.return_to_wrapper(position) } else { Flow::Leave };
            return self.go_on(flow);
        }
        let caller = top_frame(thread);
        self.node = caller.node.wrapping_add(1);
        self.frame = stack.wrapping_add(caller.base());
        self.target = caller.target;
        for missing in count..caller.results.fixed().unwrap_or(0) {
            // SAFETY: the results that the caller wants lie in its frame.
            unsafe { to.add(missing).write(Value::NIL) };
        }
        Flow::Stay
    }

    #[inline(always)]
    pub(super) fn back_edge(&mut self, node: &Node<L>) -> Flow {
        let countdown = node.data.get().wrapping_sub(1);
        node.data.set(countdown);
        self.node = self.node.wrapping_byte_offset(node.jump as isize);
        if countdown as i32 | self.vm.heap.budget.margin() >= 0 {
            return Flow::Stay;
        }
        self.top_frame().node = self.node;
        let next = self.vm.report_loop(node);
        self.vm.flow(next)
    }

    #[inline(always)]
    pub(super) fn slow_path(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Flow {
        let flow = self.vm.run_slow_path(node, slow);
        self.go_on(flow)
    }
}

impl<L: Language> Vm<L> {
    #[inline(always)]
    fn flow(&mut self, next: Transfer<L>) -> Flow {
        match next {
            Transfer::Interpret => return Flow::Stay,
            Transfer::Returned(first) => self.control.returned = first,
            next => self.control.pending = Some(next),
        }
        Flow::Leave
    }

    #[inline(never)]
    fn call_from_node(
        &mut self,
        function: usize,
        target: Gc<Target<L>>,
        link: Link,
        is_counted: bool,
    ) -> Flow {
        let depth = self.stacks.thread.frames.len();
        let next = if is_counted {
            self.call_counted(function, target, link)
        } else {
            self.call(function, Some(target), link)
        };
        self.go_on_if_returned(next, link, depth)
    }

    /// For a callee that is likely to be compiled, and to return.
    #[inline(never)]
    fn call_code_from_node(&mut self, function: usize, target: Gc<Target<L>>) -> Flow {
        if !self.has_ready_code(function, target) {
            return self.call_from_node(function, target, Link::DIRECT, false);
        }
        let depth = self.stacks.thread.frames.len();
        match self.call_ready_code(function, target, Link::DIRECT) {
            Some(next) => self.go_on_if_returned(next, Link::DIRECT, depth),
            None => {
                self.go_on_after_call(function);
                Flow::Stay
            }
        }
    }

    /// The top frame is a wrapper's, which a node has just pushed.
    #[inline(never)]
    fn call_from_wrapper(&mut self, function: usize, target: Gc<Target<L>>) -> Flow {
        if self.stacks.thread.is_observed() || target.native.is_some() {
            return self.flow(Transfer::Call(function, Some(target), Link::NONE));
        }
        let (coroutine, depth) = (self.running(), self.stacks.thread.frames.len());
        match self.call(function, Some(target), Link::WRAPPED) {
            Transfer::Returned(first)
                if self.running() == coroutine && self.stacks.thread.frames.len() == depth =>
            {
                self.return_to_wrapper(first)
            }
            next => self.flow(next),
        }
    }

    #[inline(never)]
    fn return_to_wrapper(&mut self, first: usize) -> Flow {
        match self.return_to_guest(first) {
            Some(next) => self.flow(next),
            None => Flow::Stay,
        }
    }

    /// The calling frame is the last of `depth`.
    #[inline(always)]
    fn go_on_if_returned(&mut self, next: Transfer<L>, link: Link, depth: usize) -> Flow {
        match next {
            Transfer::Returned(first)
                if link.has(Link::DIRECT) && self.stacks.thread.frames.len() == depth =>
            {
                self.go_on_after_call(first);
                Flow::Stay
            }
            next => self.flow(next),
        }
    }

    #[inline(never)]
    fn call_native_from_node(&mut self, function: usize, target: Gc<Target<L>>) -> Flow {
        let depth = self.stacks.thread.frames.len();
        let next = self.call_native(function, target, Link::DIRECT);
        self.go_on_if_returned(next, Link::DIRECT, depth)
    }

    /// After a switch the interpreter goes on in the other coroutine, without a turn of the dispatch loop.
    #[inline(never)]
    fn switch_from_node(&mut self, function: usize, target: Gc<Target<L>>) -> Flow {
        match self.switch_at_once(function, Link::DIRECT) {
            Some(next) => self.flow(next),
            None => self.call_native_from_node(function, target),
        }
    }

    /// Never runs the callee itself: without its frame, a collection could free the calling node.
    #[inline(never)]
    fn tail_call_from_node(&mut self, from: usize, target: Option<Gc<Target<L>>>) -> Flow {
        let target = target.unwrap_or_else(|| self.target_at(from));
        let frame = self.stacks.thread.frames.pop().expect("the caller's frame is on top");
        let (function, link) = (frame.result_position(), frame.link.with(Link::TAIL));
        if target.native.is_some() {
            // A native function's errors name the caller's line, so its frame stays until then.
            self.stacks.thread.frames.push(Frame { results: Count::OPEN, after: After::Return, ..frame });
            return self.flow(Transfer::Call(from, Some(target), Link::NONE));
        }
        self.move_down(from, function);
        if target.is_plain.get() && !target.profile.is_hot() {
            target.profile.count_call();
            let next = self.push_frame(function, target, link);
            return self.flow(next);
        }
        self.flow(Transfer::Call(function, Some(target), link))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn run_slow_path(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Flow {
        self.frame_mut().node = node;
        if let Some(stop) = self.due_stop() {
            return self.flow(stop);
        }
        let mut result = slow(self, node);
        if result.is_err() && self.heap.take_refusal() {
            self.collect_within_node();
            result = slow(self, node);
        }
        let next = match result {
            Ok(Slow::Again) => {
                if self.stacks.thread.is_observed() {
                    self.note_repetition();
                }
                node
            }
            Ok(Slow::Next) => std::ptr::from_ref(node).wrapping_add(1),
            Ok(Slow::Jump) => std::ptr::from_ref(node).wrapping_byte_offset(node.jump as isize),
            Ok(Slow::Call(function, results, after)) => {
                let frame = self.frame_mut();
                (frame.results, frame.after) = (results, after);
                let next = self.call_value(function);
                return self.flow(next);
            }
            Ok(Slow::TailCall(function)) => {
                return match self.call_value(function) {
                    Transfer::Call(..) => self.tail_call_from_node(function, None),
                    error => self.flow(error),
                };
            }
            Err(error) => return self.flow(Transfer::Raise(error)),
        };
        self.frame_mut().node = next;
        Flow::Stay
    }

    fn collect_within_node(&mut self) {
        let top = self.top();
        self.cover_frame();
        self.collect(Collection::Full);
        self.stacks.thread.top = top;
    }

    /// Copies the top frame's further arguments to a position.
    #[inline(never)]
    pub(super) fn copy_varargs(&mut self, node: &Node<L>, to: usize, count: Count) -> Flow {
        self.frame_mut().node = std::ptr::from_ref(node).wrapping_add(1);
        let varargs = self.frame().varargs();
        let count = count.fixed().unwrap_or(varargs.len());
        // A node that takes open values may move them up into its scratch slots.
        self.grow_to(to + count + Slot::SCRATCH);
        self.spend_on_values(count);
        let stack = &mut self.stacks.thread.stack;
        for (offset, from) in (varargs.start..).take(count).enumerate() {
            stack[to + offset] = if from < varargs.end { stack[from] } else { Value::NIL };
        }
        self.stacks.thread.top = to + count;
        Flow::Stay
    }
}

impl<L: Language> Interpreter<'_, L> {
    #[inline(always)]
    pub(super) fn fetch_varargs(&mut self, node: &Node<L>, first: Slot, count: Count) -> Flow {
        let flow = self.vm.copy_varargs(node, self.position(self.slot(first)), count);
        self.go_on(flow)
    }
}
