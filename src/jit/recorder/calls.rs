//! Calls: choosing the callee by the node's profile, then inlining it or calling its entry.

use super::returns::{Return, Values};
use super::{Activation, Boxed, Locals, Recorder, RemainingCall, Top, Varargs};
use crate::abi::{After, Count, Layout, Status};
use crate::base::{Binary, Compare};
use crate::heap::Gc;
use crate::inlining::graph::Binding;
use crate::ir::{Access, End, ExitReason, FrameState, Graph, Op, Place, Resume, StateId, Type, Val};
use crate::vm::{Function, Language, Machine, Node, Site, Slot, Step, Target, Wrapper};

/// How often one decision's callee may be inlined.
const MAX_COPIES: usize = 6;

/// A call that a node makes.
#[derive(Clone, Copy)]
pub(super) struct Call {
    /// The function's index among the frame's values.
    function: usize,
    /// How many arguments, unless the last ones are in memory.
    argc: Option<usize>,
    results: Count,
    /// `After::Return` for a tail call.
    after: After,
    wrapping: Option<Wrapping>,
}

/// The native frame between a caller and its callee, and what the caller asked of that.
#[derive(Clone, Copy)]
struct Wrapping {
    target: usize,
    resume: Resume,
    lead: Boxed,
    function: usize,
    results: Count,
    after: After,
}

impl Call {
    /// The call as the node's own frame sees it.
    fn outermost(self) -> Call {
        let unwrapped = |Wrapping { function, results, after, .. }| Call { function, results, after, ..self };
        self.wrapping.map_or(self, unwrapped)
    }
}

impl<L: Language> Recorder<'_, L> {
    pub(super) fn record_call(
        &mut self,
        node: &Node<L>,
        function: Slot,
        arguments: Count,
        results: Count,
        after: After,
        wrapper: Option<Wrapper<L>>,
    ) -> Step<L, Self> {
        if after == After::Return && self.activation.only.is_some() {
            self.exit(ExitReason::LoopEnd);
            return Ok(());
        }
        self.note_call();
        let argc = self.resolve(node, function + 1, arguments);
        let mut call = Call { function: self.index_of(function), argc, results, after, wrapping: None };
        if let Some(Wrapper { target, kept, mode, lead, then }) = wrapper {
            let (resume, lead) = (Resume::Wrapping { mode, then: then as usize }, self.constant(lead));
            let wrapping = Some(Wrapping {
                target: target.address(),
                resume,
                lead,
                function: call.function,
                results,
                after,
            });
            call = Call {
                function: call.function + 1 + kept,
                argc,
                results: Count::OPEN,
                after: After::Next,
                wrapping,
            };
        }
        if let Some(argc) = argc {
            self.resize_slots(call.function + 1 + argc);
        }
        let (owner, index, first_inst) =
            (self.activation.target, self.cursor.point.node, self.graph.insts.len());
        let known = self.choose_callee(node, call);
        if !owner.sites_at(index).into_iter().any(|site| self.is_inlined(site)) {
            let (arguments, has_result) = (argc.unwrap_or(0) as u32, results != Count::exactly(0));
            let insts = first_inst..self.graph.insts.len();
            self.calls.push(RemainingCall {
                path: self.path.clone(),
                owner,
                node: index,
                known,
                arguments,
                has_result,
                insts,
            });
        }
        Ok(())
    }

    /// Records the call for each callee that it may have. Gives the site, if the callee is a constant.
    fn choose_callee(&mut self, node: &Node<L>, call: Call) -> Option<(Site<L>, Binding)> {
        let sites = self.activation.target.sites_at(self.cursor.point.node);
        let callee = self.locals.slots[call.function];
        let pointer = self.pointer_in(callee);
        let constant = self.known::<Function<L>>(pointer).map(|function| function.target);
        if let Some(known) = constant.or(self.new_functions.get(&pointer).copied()) {
            let site = sites.into_iter().find(|site| site.callee() == known);
            let binding =
                if self.assumed.contains(&callee.bits) { Binding::Assumed } else { Binding::Proven };
            self.call_target(call, site, site.map_or(known, Site::target));
            return site.map(|site| (site, binding));
        }
        let is_complete = node.unrecorded_calls() == 0 && self.request.guards_callees;
        let is_alone = sites.len() == 1 && is_complete;
        let (bets, others): (Vec<_>, Vec<_>) = sites
            .into_iter()
            .partition(|&site| is_alone || self.is_inlined(site) || site.target().is_split());
        for site in bets {
            if self.attempt(|m| m.call_site(call, site)).is_ok() {
                return None;
            }
        }
        if is_complete && others.is_empty() {
            self.exit(ExitReason::NewCallee);
        } else {
            self.call_unknown(call, pointer);
        }
        None
    }

    fn is_inlined(&self, site: Site<L>) -> bool {
        self.activation.decision.inlined_child(site).is_some()
    }

    /// A site is recorded once per arm that calls it and per peeled iteration. Without a bound, that
    /// would multiply at each level of inlining.
    fn may_copy(&self, site: Site<L>) -> bool {
        let copies = |decision| self.inlined.iter().filter(|&&other| std::ptr::eq(other, decision)).count();
        self.activation.decision.inlined_child(site).is_some_and(|decision| copies(decision) < MAX_COPIES)
    }

    /// Calls a site's target, or misses if the callee is another.
    fn call_site(&mut self, call: Call, site: Site<L>) -> Step<L, Self> {
        let pointer = self.pointer_in(self.locals.slots[call.function]);
        match site.callee().sole_closure() {
            Some((function, assumption)) => {
                self.dependencies.insert(assumption.erase());
                self.expect_object(pointer, function)?;
                self.locals.slots[call.function] = self.constant(function.into());
            }
            None => {
                let target = self.load_pointer(pointer, Function::<L>::TARGET);
                self.expect_object(target, site.callee())?;
            }
        }
        self.call_target(call, Some(site), site.target());
        Ok(())
    }

    fn call_target(&mut self, call: Call, site: Option<Site<L>>, target: Gc<Target<L>>) {
        // The outermost frame's results belong under its further arguments, which only it knows.
        let can_replace = call.after != After::Return || matches!(self.activation.varargs, Varargs::Known(_));
        if let Some(site) = site.filter(|&site| self.may_copy(site) && call.argc.is_some() && can_replace) {
            self.inline(call, site);
            return self.note_source();
        }
        if let Some(argc) = call.argc.filter(|_| target.suspends.get() && call.wrapping.is_none()) {
            return self.leave_to_yield(call, argc);
        }
        let mut call = call;
        if let Some(argc) = &mut call.argc {
            *argc = (*argc).max(target.parameters as usize);
            self.resize_slots(call.function + 1 + *argc);
        }
        let address = self.object(target);
        let split = target.is_split().then_some(address);
        if call.after == After::Return && target.native.is_none() && self.activation.parent.is_none() {
            return self.return_tail_call(call, split);
        }
        if let Some(split) = split {
            self.emit(Op::Store(Access::engine(Layout::CALLEE)), Type::Void, &[Graph::VM, split]);
        }
        let entry = if target == self.request.root { self.pointer(None) } else { self.load_entry(address) };
        self.call_entry(call, entry, target.native.is_some());
    }

    fn call_unknown(&mut self, call: Call, function: Val) {
        let target = self.load_pointer(function, Function::<L>::TARGET);
        if call.after != After::Return {
            let entry = self.load_entry(target);
            return self.call_entry(call, entry, false);
        }
        let (native, null) = (
            self.emit(Op::Load(Access::engine(Target::<L>::NATIVE_OFFSET)), Type::Ptr, &[target]),
            self.pointer(None),
        );
        let is_guest = self.same(native, null);
        _ = self.record_fork(is_guest, &mut |m, is_guest| {
            if is_guest && m.activation.parent.is_none() {
                m.return_tail_call(call, None);
            } else {
                let entry = m.load_entry(target);
                m.call_entry(call, entry, !is_guest);
            }
            Ok(())
        });
    }

    fn load_entry(&mut self, target: Val) -> Val {
        self.emit(Op::Load(Access::engine(Target::<L>::ENTRY_OFFSET)), Type::Ptr, &[target])
    }

    fn waiting_state(&mut self, call: Call) -> StateId {
        let (outer, node) = (call.outermost(), self.cursor.point.node);
        let resume = Resume::Waiting { results: outer.results, after: outer.after };
        let slots = std::mem::take(&mut self.locals.slots);
        let mut state = self.state(ExitReason::Call, node, resume, &slots[..outer.function], Top::Closed);
        if let Some(Wrapping { target, resume, .. }) = call.wrapping {
            let caller = state;
            state =
                self.state(ExitReason::Call, 0, resume, &slots[outer.function..call.function], Top::Closed);
            let first = self.position_of(outer.function);
            self.graph[state].place = Place {
                target,
                node: 0,
                resume,
                first,
                base: first + 1,
                is_tail_call: false,
                ..self.graph[caller].place
            };
            self.graph[state].parent = Some(caller);
            self.graph[state].values[FrameState::VARARGS] = self.graph.i32(0);
        }
        self.locals.slots = slots;
        state
    }

    /// The function and its arguments.
    fn call_values(&mut self, call: Call) -> Values {
        let known = self.locals.slots[call.function..].to_vec();
        match (call.argc, self.locals.top) {
            (None, Top::InMemory(first, count)) => {
                Values { known, in_memory: Some((self.position_of(first), count)) }
            }
            _ => Values { known, in_memory: None },
        }
    }

    /// Puts the function and its arguments at a position, and gives the number of arguments.
    fn place_call(&mut self, call: Call, frame: Val, position: i32) -> Val {
        let (values, one) = (self.call_values(call), self.graph.i32(1));
        let count = self.place(&values, frame, position);
        self.emit(Op::Binary(Binary::Sub), Type::I32, &[count, one])
    }

    /// As in the interpreter, a tail call keeps its frame only for a native callee.
    fn call_entry(&mut self, call: Call, entry: Val, is_native: bool) {
        let replaced = self.activation.parent.filter(|_| call.after == After::Return && !is_native);
        let (function, waiting) = match replaced {
            Some(parent) => {
                let mut state = self.graph[parent].clone();
                state.place.callee_is_tail_call = true;
                (self.activation.first, self.graph.add_state(state))
            }
            None => (self.position_of(call.function), self.waiting_state(call)),
        };
        let argc = self.place_call(call, self.frame, function);
        let count = self.emit(Op::Call { function, waiting }, Type::I32, &[entry, self.frame, argc]);
        self.real_calls += 1;
        let values = Values { known: Vec::new(), in_memory: Some((function, count)) };
        self.receive(call, values);
    }

    /// Leaves all frames on the stack as the interpreter would have them, and has the engine make the call.
    fn leave_to_yield(&mut self, call: Call, argc: usize) {
        let resume = Resume::Calling {
            function: (call.function - self.activation.base) as u16,
            arguments: argc as u16,
            results: call.results,
            after: call.after,
        };
        let slots = self.locals.slots.clone();
        let state = self.state(ExitReason::Yield, self.cursor.point.node, resume, &slots, Top::Closed);
        let stored = self.store_frames(state);
        self.graph[self.block].end = End::Exit(stored);
    }

    /// Stores the slots of a frame and its callers, and gives their state without those.
    fn store_frames(&mut self, state: StateId) -> StateId {
        let mut state = self.graph[state].clone();
        for (position, tag, bits) in state.slots() {
            self.emit(Op::SetSlot(position), Type::Void, &[self.frame, tag, bits]);
        }
        state.values.truncate(FrameState::SLOTS);
        state.parent = state.parent.map(|parent| self.store_frames(parent));
        self.graph.add_state(state)
    }

    /// Has the caller make the call.
    fn return_tail_call(&mut self, call: Call, split: Option<Val>) {
        self.clear_moved_function();
        let (argc, split) =
            (self.place_call(call, Graph::FRAME, -1), split.unwrap_or_else(|| self.pointer(None)));
        self.emit(Op::Store(Access::engine(Layout::ARGC)), Type::Void, &[Graph::VM, argc]);
        self.emit(Op::Store(Access::engine(Layout::CALLEE)), Type::Void, &[Graph::VM, split]);
        self.graph[self.block].end = End::Return(self.graph.i32(Status::TAIL_CALL));
    }

    fn inline(&mut self, call: Call, site: Site<L>) {
        let (caller, target) = (self.activation, site.target());
        let is_tail_call = call.after == After::Return;
        self.inlines_itself |= target == self.request.root.owner();
        let (first, parent) = if is_tail_call {
            (caller.first, caller.parent)
        } else {
            (self.position_of(call.function), Some(self.waiting_state(call)))
        };
        let (mut slots, parameters, nil) =
            (self.locals.slots.split_off(call.function), target.parameters as usize, self.nil());
        slots.resize(if target.is_vararg { slots.len().max(1 + parameters) } else { 1 + parameters }, nil);
        let varargs = slots.len() - 1 - parameters;
        if target.is_vararg {
            slots.extend_from_within(..=parameters);
            slots[..=parameters].fill(nil);
        }
        let decision = caller.decision.inlined_child(site).expect("the site is inlined");
        self.inlined.push(decision);
        let base = slots.len() - parameters;
        self.activation = Activation {
            target,
            decision,
            first,
            base,
            varargs: Varargs::Known(varargs),
            parent,
            is_tail_call,
            only: None,
            node: 0,
        };
        let waiting = std::mem::replace(&mut self.locals, Locals::new(slots));
        self.locals.trail = waiting.trail;
        let earlier_returns = self.returns.len();
        self.path.push(site);
        self.record_activation(0);
        self.path.pop();
        self.activation = caller;
        if !is_tail_call {
            for Return { block, values, trail } in self.returns.split_off(earlier_returns) {
                (self.block, self.locals) = (block, waiting.clone());
                self.locals.trail = trail;
                self.receive(call, values);
            }
        }
    }

    /// Puts a call's results in the frame, and goes on after it.
    fn receive(&mut self, call: Call, mut values: Values) {
        values.known.splice(0..0, call.wrapping.map(|wrapping| wrapping.lead));
        let call = call.outermost();
        if call.after == After::Return {
            return self.return_values(values);
        }
        self.locals.slots.truncate(call.function);
        (self.locals.top, self.locals.is_taken) = (Top::Closed, false);
        if let Some(wanted) = call.results.fixed() {
            self.load_values(&mut values, wanted);
        } else if let Some((position, count)) = values.in_memory {
            let first = call.function + values.known.len();
            self.move_values((self.frame, position), (self.frame, self.position_of(first)), count);
            self.locals.top = Top::InMemory(first, count);
        } else {
            self.locals.top = Top::At(call.function + values.known.len());
        }
        self.locals.slots.extend(values.known);
        let (node, is_continuation) = (self.cursor.point.node, call.after == After::Continuation);
        self.go_to(if is_continuation { node } else { node + 1 }, is_continuation);
    }

    /// Makes the values exactly `wanted` known ones, padding with nils.
    pub(super) fn load_values(&mut self, values: &mut Values, wanted: usize) {
        let nil = self.nil();
        if let Some((position, count)) = values.in_memory.take() {
            // A callee always writes a first result, where its function was.
            let is_written =
                matches!(self.graph[count].op, Op::Call { function, .. } if function == position);
            for offset in 0..wanted.saturating_sub(values.known.len()) as i32 {
                let (mut value, index) = (self.load_slot(position + offset), self.graph.i32(offset));
                if offset > 0 || !is_written {
                    let exists = self.emit(Op::Compare(Compare::Lt), Type::I32, &[index, count]);
                    let tag = self.emit(Op::Select, Type::I32, &[exists, value.tag, nil.tag]);
                    value =
                        Boxed::new(tag, self.emit(Op::Select, Type::I64, &[exists, value.bits, nil.bits]));
                }
                values.known.push(value);
            }
        }
        values.known.resize(wanted, nil);
    }
}
