//! Deoptimization: rebuilding interpreter frames, inlined ones and removed objects included, from
//! an exit's table and the values that it stored.
//!
//! # Soundness
//!
//! The table was made by the lowering that made the code, so it describes what that code has just stored.
//! No collection runs between the exit and the end of the rebuilding.
//!
//! - A slot's tag and payload are those of one value that the code held.
//! - A removed object is allocated at its original size and gets the stores that the code would have made.
//!   Escape analysis has checked that each lies within it.
//! - The targets of the frames are alive: the code was valid when it was entered, and its stack maps have
//!   kept them since.
//! - A wrapper's continuation is the address of a `Native<L>`, which the recorder took from it.
#![allow(unsafe_code)]

use crate::abi::{After, Count, Link, Registers};
use crate::events::{self, Cause, EventKind, Topic};
use crate::heap::{Gc, Tag, Value};
use crate::ir::{ExitPlan, ExitReason, FrameState, Resume, Source, Type, Val, Width};
use crate::vm::{
    Code, CodeId, Frame, Function, Language, Native, Slot, Speculation, Suspension, Target, Transfer, Vm,
};

const MAX_TOLERANCE_DOUBLINGS: u32 = 8;
/// In the budget's units, as are the next two.
const UNWINDING_COST: i32 = 24;
const MAX_GAIN_BETWEEN_YIELDS: u64 = 200;
const MAX_LOSS_TO_YIELDS: i32 = 10_000;
/// A function that yielded too often is tried again once it has done this many times its work so far.
const WAIT_AFTER_YIELDS: u32 = 32;

/// The values of one exit.
struct Values<'a> {
    stored: &'a [u64],
    objects: &'a [(Val, usize)],
}

impl Values<'_> {
    #[inline(always)]
    fn get(&self, source: Source) -> u64 {
        match source {
            Source::Constant(bits) => bits,
            Source::Stored(index, Type::I32) => u64::from(self.stored[index as usize] as u32),
            Source::Stored(index, Type::Ptr) => self.stored[index as usize] as usize as u64,
            Source::Stored(index, _) => self.stored[index as usize],
            Source::Object(identity, offset) => self.address_of(identity) as u64 + offset as u64,
        }
    }

    #[inline(always)]
    fn count(&self, source: Source) -> u32 {
        match source {
            Source::Constant(bits) => bits as u32,
            Source::Stored(index, _) => self.stored[index as usize] as u32,
            Source::Object(..) => unreachable!("a count is no object"),
        }
    }

    #[inline(never)]
    fn address_of(&self, identity: Val) -> usize {
        self.objects.iter().find(|object| object.0 == identity).expect("the exit describes its objects").1
    }

    fn fill_objects(&self, plan: &ExitPlan) {
        for (object, &(_, address)) in plan.objects.iter().zip(self.objects) {
            for &(access, ty, source) in &object.fields {
                let (field, bits) = (address + access.offset as usize, self.get(source));
                // SAFETY: these are the stores that compiled code would have made to the object.
                unsafe {
                    match (access.width, ty) {
                        (Width::Byte, _) => (field as *mut u8).write(bits as u8),
                        (_, Type::I32) => (field as *mut u32).write(bits as u32),
                        (_, Type::Ptr) => (field as *mut usize).write(bits as usize),
                        _ => (field as *mut u64).write(bits),
                    }
                }
            }
        }
    }
}

fn target_of<L: Language>(plan: &ExitPlan) -> Gc<Target<L>> {
    // SAFETY: the targets of running code are alive.
    unsafe { Gc::at(plan.place.target) }
}

/// The frame, but for its count of further arguments. `origin` is the outermost frame's base.
#[inline(always)]
fn frame_of<L: Language>(plan: &ExitPlan, origin: usize) -> Frame<L> {
    let link = if plan.place.is_tail_call { Link::TAIL } else { Link::NONE };
    let mut frame = Frame::new(target_of(plan), origin.wrapping_add_signed(plan.place.base as isize), link);
    frame.node = frame.node.wrapping_add(plan.place.node as usize);
    match plan.place.resume {
        Resume::Waiting { results, after } | Resume::Calling { results, after, .. } => {
            (frame.results, frame.after) = (results, after);
        }
        Resume::Wrapping { mode, then } => {
            // SAFETY: the recorder took the address from a wrapper's continuation.
            let then = unsafe { std::mem::transmute::<usize, Native<L>>(then) };
            (frame.then, frame.link) = (Some(then), mode.0);
        }
        Resume::Returning(_) => (frame.results, frame.after) = (Count::OPEN, After::Return),
        Resume::Node | Resume::Continuation => {}
    }
    frame
}

/// Works out what an exit leaves behind, if it is one for a yield.
fn suspension_of<L: Language>(code: &Code<L>, exit: u32) -> Option<Suspension<L>> {
    let innermost = &code.exits[exit as usize];
    let Resume::Calling { function, arguments, after, .. } = innermost.place.resume else { return None };
    let model = |plan: &ExitPlan| match plan.values[FrameState::VARARGS] {
        Source::Constant(count) => Frame { varargs: count as u32, ..frame_of(plan, 0) },
        _ => frame_of(plan, 0),
    };
    let mut frames: Vec<Frame<L>> = with_parents(&code.exits, innermost).map(model).collect();
    frames.reverse();
    let stored = |plan: &ExitPlan, value: usize| match plan.values[value] {
        Source::Stored(index, _) => Some(index),
        _ => None,
    };
    let count = |link| frames.iter().filter(|frame| frame.link.has(link)).count() as u32;
    let function = innermost.place.base as u32 + u32::from(function);
    let top = function + 1 + u32::from(arguments);
    let ends = frames.iter().map(|frame| frame.base + frame.target.slots);
    Some(Suspension {
        exit,
        origin: stored(innermost, FrameState::FRAME).expect("a frame's place is not known ahead"),
        varargs: with_parents(&code.exits, innermost)
            .last()
            .and_then(|plan| stored(plan, FrameState::VARARGS)),
        nesting: count(Link::WAITING),
        unyielding: count(Link::UNYIELDING),
        function,
        top,
        end: ends.fold(top + Slot::SCRATCH as u32, u32::max),
        link: if after == After::Next { Link::DIRECT } else { Link::NONE },
        frames,
        is_plain: false,
    })
}

/// The plans of an exit's frames, innermost first.
fn with_parents<'a>(table: &'a [ExitPlan], innermost: &'a ExitPlan) -> impl Iterator<Item = &'a ExitPlan> {
    std::iter::successors(Some(innermost), |plan| plan.parent.map(|parent| &table[parent as usize]))
}

impl<L: Language> Vm<L> {
    /// Goes on from the exit that compiled code has just taken. Its outermost frame belongs at `depth`, and was
    /// entered by `link`.
    #[inline(always)]
    pub(crate) fn leave_code(&mut self, depth: usize, link: Link) -> Transfer<L> {
        if let Some((function, link)) = self.take_yield(link) {
            return Transfer::CallToYield(function, link);
        }
        let next = self.take_exit();
        self.adopt_unwound(next, depth, link)
    }

    /// If the code has left to yield, pushes its frames, and gives the position and the link of the call to make.
    /// That is the code's usual way out, so it is neither judged nor reported.
    #[inline(always)]
    pub(crate) fn take_yield(&mut self, link: Link) -> Option<(usize, Link)> {
        let Registers { code, exit, .. } = self.registers;
        let suspension = match self.jit.codes[code].suspension_at(exit) {
            Some(known) => known,
            None => {
                self.learn_suspension(code, exit)?;
                self.jit.codes[code].suspensions.last()?
            }
        };
        let origin = suspension.origin_in(&self.exit_values);
        let thread = &mut *self.stacks.thread;
        suspension.push_frames(suspension.callers(), thread, &self.exit_values, link);
        thread.top = (origin + suspension.top) as usize;
        let call = ((origin + suspension.function) as usize, suspension.link);
        let end = (origin + suspension.end) as usize;
        self.grow_to(end);
        Some(call)
    }

    /// Adds the exit that the code has just taken to its suspensions, if it is one for a yield.
    #[inline(never)]
    fn learn_suspension(&mut self, code: CodeId, exit: u32) -> Option<()> {
        let mut suspension = suspension_of(&self.jit.codes[code], exit)?;
        let origin = suspension.origin_in(&self.exit_values);
        let call = self.span((origin + suspension.function) as usize..(origin + suspension.top) as usize);
        let function = call[0].get::<Function<L>>().expect("only functions are called");
        let arguments = &call[1..];
        if let Some(switch) = L::quick_switch(self, function, arguments)
            && switch.to.is_none()
            && switch.count() == arguments.len()
            && suspension.unyielding == 0
        {
            let frame = Frame::native(function.target, suspension.function as usize + 1, suspension.link);
            suspension.frames.push(frame.waiting_in(&switch));
            suspension.is_plain = true;
        }
        self.jit.codes[code].suspensions.push(suspension);
        Some(())
    }

    /// Rebuilds the frames of the exit that compiled code has just taken, among those being unwound.
    /// Gives what happens next, unless the code has left for something that is blocked.
    #[inline(never)]
    pub(crate) fn take_exit(&mut self) -> Option<Transfer<L>> {
        let Registers { code, exit, .. } = self.registers;
        let table = std::mem::take(&mut self.jit.codes[code].exits);
        let plan = &table[exit as usize];
        if plan.place.callee_is_tail_call {
            self.mark_callee_as_tail_call();
        }
        let first_frame = self.control.unwinding.frames.len();
        let end = self.rebuild(&table, plan);
        let is_blocked = self.control.unwinding.blocked.is_some();
        let next = (!is_blocked).then(|| self.transfer_after(plan, end));
        self.judge_exit(code, exit, plan, first_frame);
        self.jit.codes[code].exits = table;
        next
    }

    /// The callee's frame is the latest to be written back, or else the first above the boundary.
    fn mark_callee_as_tail_call(&mut self) {
        let unwinding = &mut self.control.unwinding;
        let Some(blocked) = &unwinding.blocked else { return };
        let callee = unwinding.frames.last_mut().or_else(|| self.stacks.thread.frames.get_mut(blocked.depth));
        if let Some(callee) = callee {
            callee.link = callee.link.with(Link::TAIL);
        }
    }

    /// How the innermost rebuilt frame goes on. Its values end at `end`.
    fn transfer_after(&mut self, plan: &ExitPlan, end: usize) -> Transfer<L> {
        match plan.place.resume {
            resume if resume.is_calling() => {
                self.stacks.thread.top = end + self.registers.call_status as usize;
                Transfer::Returned(end)
            }
            resume => {
                self.stacks.thread.top = end;
                match resume {
                    Resume::Continuation => Transfer::Continue,
                    Resume::Returning(first) => {
                        Transfer::Returned(self.control.unwinding.frames[0].base() + usize::from(first))
                    }
                    _ if plan.reason == ExitReason::Poll => Transfer::Poll,
                    _ => Transfer::Interpret,
                }
            }
        }
    }

    /// Gives the position after the innermost frame's values.
    fn rebuild(&mut self, table: &[ExitPlan], innermost: &ExitPlan) -> usize {
        let mut objects = Vec::new();
        for object in &innermost.objects {
            objects.push((object.identity, self.heap.allocate_small(object.bytes as usize)));
        }
        let chain = || with_parents(table, innermost);
        let objects = &objects[..];
        let values = Values { stored: &self.exit_values, objects };
        let origin = values.get(innermost.values[FrameState::FRAME]) as usize / Value::SIZE as usize;
        let at = |position: i32| origin.wrapping_add_signed(position as isize);
        let end_of = |plan: &ExitPlan| at(plan.place.first) + (plan.values.len() - FrameState::SLOTS) / 2;
        let needed = chain()
            .map(|plan| end_of(plan).max(at(plan.place.base) + target_of::<L>(plan).slots as usize))
            .max();
        let end = end_of(innermost) + values.get(innermost.values[FrameState::OPEN]) as usize;
        self.grow_to(needed.unwrap_or(0).max(end + Slot::SCRATCH));
        let values = Values { stored: &self.exit_values, objects };
        values.fill_objects(innermost);
        for plan in chain() {
            for (slot, pair) in self.stacks.thread.stack[at(plan.place.first)..]
                .iter_mut()
                .zip(plan.values[FrameState::SLOTS..].chunks(2))
            {
                // SAFETY: these are the two parts of a value that the code held.
                *slot = unsafe { Value::from_parts(Tag(values.get(pair[0]) as i32), values.get(pair[1])) };
            }
            let varargs = values.count(plan.values[FrameState::VARARGS]);
            let frame = Frame { varargs, ..frame_of(plan, origin) };
            self.stacks.thread.start_waiting(frame.link);
            self.control.unwinding.frames.push(frame);
        }
        end
    }

    /// Ends the unwinding: puts the frames that were written back at `depth`, and gives what happens
    /// next, which is `next` or else what was blocked. The outermost frame was entered by `link`.
    pub(crate) fn adopt_unwound(
        &mut self,
        next: Option<Transfer<L>>,
        depth: usize,
        link: Link,
    ) -> Transfer<L> {
        let unwinding = &mut self.control.unwinding;
        let outermost = unwinding.frames.last_mut().expect("an exit rebuilds a frame");
        outermost.link = outermost.link.with(link);
        let frames = &mut self.stacks.thread.frames;
        let callees = frames.len() - depth;
        while let Some(frame) = unwinding.frames.pop() {
            frames.push(frame);
        }
        if callees > 0 {
            frames[depth..].rotate_left(callees);
        }
        let Some(blocked) = unwinding.blocked.take() else {
            return next.expect("an exit says what happens next, unless something is blocked");
        };
        self.switch_to(Some(blocked.coroutine));
        blocked.transfer
    }

    /// What a failed speculation had bet on, and the value that proved it wrong.
    fn explain_exit(&self, plan: &ExitPlan, frame: &Frame<L>) -> (Option<String>, Option<String>) {
        if !plan.reason.is_speculative() {
            return (None, None);
        }
        // A continuation's operands may have been overwritten.
        let miss = (plan.place.resume == Resume::Node).then(|| L::explain_miss(self, frame)).flatten();
        let (expected, value) = miss.map_or((None, None), |miss| (miss.expected, Some(miss.value)));
        let (target, node) = (frame.target, plan.place.node);
        let guard = match plan.reason {
            ExitReason::ColdBranch => "the branch goes the way that it always has".into(),
            ExitReason::ValueCount => "the call gives as many values as it always has".into(),
            ExitReason::NewCallee => {
                let callees = target.sites_at(node).into_iter().map(|site| site.callee().name().to_owned());
                format!("the callee is {}", callees.collect::<Vec<_>>().join(" or "))
            }
            _ => {
                expected.unwrap_or_else(|| format!("the case suits {}", target.nodes[node as usize].class()))
            }
        };
        (Some(guard), value)
    }

    /// Counts a failed speculation, and says whether the code must go.
    fn count_failure(&mut self, id: CodeId, exit: u32, reason: ExitReason) -> bool {
        let is_eager = self.invalidates_eagerly(id);
        let code = &mut self.jit.codes[id];
        let profile = &code.target.profile;
        let kind = if reason == ExitReason::NewCallee { Speculation::Callee } else { Speculation::Node };
        code.failures = code.failures.saturating_add(1);
        if !is_eager {
            let patience = f64::from(1 << profile.invalidations().min(MAX_TOLERANCE_DOUBLINGS));
            let tolerance = f64::from(code.facts.graph_nodes) * self.options.exit_tolerance * patience;
            let must_go = f64::from(code.failures) > tolerance;
            if must_go {
                profile.speculation_failed(kind);
            }
            return must_go;
        }
        // Most failures make the interpreter replace a node, which invalidates the code and names the
        // cause better. If an exit is taken again, that did not happen.
        if code.failed_exits.contains(&exit) {
            return true;
        }
        profile.speculation_failed(kind);
        code.failed_exits.push(exit);
        matches!(reason, ExitReason::ColdBranch | ExitReason::ValueCount)
    }

    /// Unwinding for a yield costs more than interpreting a little. This weighs it against all the work that
    /// the program has done since the code last unwound. A loop's entry has its own account of that.
    fn yields_too_often(&mut self, id: CodeId) -> bool {
        let now = self.spent();
        let code = &mut self.jit.codes[id];
        if code.is_stale() || code.target.loop_range().is_some() {
            return false;
        }
        let work = now.saturating_sub(std::mem::replace(&mut code.last_unwound, now));
        let gain = work.min(MAX_GAIN_BETWEEN_YIELDS) as i32 - UNWINDING_COST;
        code.balance = (code.balance + gain).min(0);
        code.balance < -MAX_LOSS_TO_YIELDS
    }

    fn judge_exit(&mut self, code: CodeId, exit: u32, plan: &ExitPlan, first_frame: usize) {
        let (root, reason) = (self.jit.codes[code].target, plan.reason);
        let fails = reason.is_speculative() && !self.jit.codes[code].is_stale();
        let invalidates = fails && self.count_failure(code, exit, reason);
        let guest_frames = |vm: &Self| -> Vec<events::Frame> {
            let describe = |frame: &Frame<L>| {
                Some(events::Frame {
                    position: frame.target.position_at(frame.node_index()?),
                    function: frame.target.name().into(),
                })
            };
            vm.control.unwinding.frames[first_frame..].iter().rev().filter_map(describe).collect()
        };
        let position = |vm: &Self| guest_frames(vm).pop().expect("an exit rebuilds a guest's frame").position;
        self.stats.exits += 1;
        self.report(Topic::Exit, root, |vm| {
            let (guard, value) = vm.explain_exit(plan, &vm.control.unwinding.frames[first_frame]);
            EventKind::Exit(events::Exit {
                reason: reason.name().into(),
                position: position(vm),
                guard,
                value,
                frames: guest_frames(vm),
                invalidates,
            })
        });
        match reason {
            ExitReason::Stress => self.rewind_stress(),
            ExitReason::Reentry => self.jit.codes[code].cells.asks_reentry.set(0),
            _ => {}
        }
        if self.control.unwinding.is_for_yield() && self.yields_too_often(code) {
            self.invalidate(
                code,
                &Cause::SpeculationFailed { reason: "yield".into(), position: position(self) },
            );
            root.profile.wait_for(root.profile.counters().work.saturating_mul(WAIT_AFTER_YIELDS));
        } else if invalidates {
            let cause = self.jit.codes[code].outdated_by.take().unwrap_or_else(|| Cause::SpeculationFailed {
                reason: reason.name().into(),
                position: position(self),
            });
            self.invalidate(code, &cause);
        }
    }
}
