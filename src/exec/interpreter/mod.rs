//! The machine that does the work at once. It inlines to nothing, and its loop does not recurse
//! for guest calls.
//!
//! # Soundness
//!
//! For speed, nothing here checks bounds. The core keeps these invariants:
//!
//! - `node` points into the nodes of `target`, which the top frame keeps alive, until the loop ends. Then
//!   it points to one of `ENDINGS`, which only the loop that `nodes!` writes takes for a node. Its opcodes start at 0, and
//!   zeros are a valid value of each other field.
//! - `frame` points into the running stack, which had room for all of the target's slots when the frame was
//!   pushed, and keeps it. Whatever may move the stack is followed by `go_on`, which finds it again.
//! - There is a frame for as long as the loop runs.
//!
//! The rest is a language's contract, which [`Machine`](crate::vm::Machine) states: a tree names only the
//! slots of its signature, and no path runs past its last node; a node loads only fields that its guards have
//! shown an object to have, and boxes a pointer only with its own tag.
#![allow(unsafe_code)]

mod control;
mod machine;

use std::hint::black_box;
use std::ptr::NonNull;

use crate::heap::{Gc, Value};
use crate::vm::{Language, Miss, Node, Opcode, Slot, SlowPath, Target, Transfer, Vm};

/// It never reaches a function that is not inlined, so its fields stay in registers.
pub(crate) struct Interpreter<'vm, L: Language> {
    vm: &'vm mut Vm<L>,
    /// Points to one of [`ENDINGS`] once the loop must end.
    node: *const Node<L>,
    frame: *mut Value,
    target: Gc<Target<L>>,
}

/// Each stands in for a node whose opcode is 0, and so ends the inner loop: see [`Opcode::run_to_end`].
static ENDINGS: [[u64; 8]; 2] = [[0; 8]; 2];

/// The engine holds what happens next.
const fn end<L: Language>() -> *const Node<L> {
    std::ptr::from_ref(&ENDINGS[0]).cast()
}

/// The interpreter goes on at the top frame's node.
const fn other_frame<L: Language>() -> *const Node<L> {
    std::ptr::from_ref(&ENDINGS[1]).cast()
}

/// Whether the loop goes on. If not, the engine holds what happens next.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flow {
    Stay,
    Leave,
}

/// Interprets the top frame, and those that it calls, until something else is needed.
#[inline(never)]
pub(super) fn run<L: Language>(vm: &mut Vm<L>, in_continuation: bool) -> Transfer<L> {
    interpret(vm, in_continuation, false)
}

/// Runs the top frame's node, or its continuation, and no more.
#[inline(never)]
pub(super) fn step<L: Language>(vm: &mut Vm<L>, in_continuation: bool) -> Transfer<L> {
    interpret(vm, in_continuation, true)
}

/// Natively each caller has a copy, which tests for nothing. Wasm has room for only one.
#[cfg_attr(target_arch = "wasm32", inline(never))]
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
fn interpret<L: Language>(vm: &mut Vm<L>, in_continuation: bool, only_one_step: bool) -> Transfer<L> {
    let mut m = Interpreter::at_top_frame(vm);
    if in_continuation {
        let node = m.node();
        m.apart(|m| L::Op::resume(m, node)).expect("a continuation has no way to miss");
    }
    // If LLVM could see that this never changes, it would make the second copy after all.
    let only_one_node = if cfg!(target_arch = "wasm32") { black_box(&only_one_step) } else { &only_one_step };
    let mut has_step_left = !(in_continuation && only_one_step);
    loop {
        if has_step_left {
            L::Op::run_to_end(&mut m, Interpreter::node, Interpreter::has_ended, || *only_one_node);
        }
        if m.node != other_frame() {
            break;
        }
        m.go_on(Flow::Stay);
        has_step_left = !*only_one_node;
    }
    let (flow, node) = (if only_one_step { m.flow() } else { Flow::Leave }, m.node);
    if flow == Flow::Stay {
        vm.frame_mut().node = node;
    }
    next_after(vm, flow)
}

pub(super) fn step_through<L: Language>(vm: &mut Vm<L>, node: &Node<L>, path: SlowPath<L>) -> Transfer<L> {
    let flow = vm.run_slow_path(node, path);
    next_after(vm, flow)
}

#[inline(always)]
fn next_after<L: Language>(vm: &mut Vm<L>, flow: Flow) -> Transfer<L> {
    match flow {
        Flow::Stay => Transfer::Interpret,
        Flow::Leave if vm.control.pending.is_none() => Transfer::Returned(vm.control.returned),
        Flow::Leave => vm.control.pending.take().expect("something is pending"),
    }
}

impl<'vm, L: Language> Interpreter<'vm, L> {
    #[inline(always)]
    fn at_top_frame(vm: &'vm mut Vm<L>) -> Self {
        let frame = vm.frame();
        let (node, target, base) = (frame.node, frame.target, frame.base());
        Interpreter { node, frame: vm.registers.stack.wrapping_add(base), target, vm }
    }

    #[inline(always)]
    fn node<'a>(&self) -> &'a Node<L> {
        const { assert!(size_of::<Node<L>>() <= size_of_val(&ENDINGS[0])) };
        // SAFETY: the node is an ending, or belongs to the top frame's target, which the frame keeps alive.
        unsafe { &*self.node }
    }

    #[inline(always)]
    fn slot(&self, slot: Slot) -> *mut Value {
        // SAFETY: a tree names only its signature's slots, and the stack has room for those.
        unsafe { self.frame.byte_add(slot.bytes()) }
    }

    #[inline(always)]
    fn position(&self, slot: *mut Value) -> usize {
        // SAFETY: both point into the running coroutine's stack.
        unsafe { slot.offset_from_unsigned(self.vm.registers.stack) }
    }

    #[inline(always)]
    fn flow(&self) -> Flow {
        if self.node == end() { Flow::Leave } else { Flow::Stay }
    }

    #[inline(always)]
    fn has_ended(&self) -> bool {
        self.node == end() || self.node == other_frame()
    }

    /// Ends a node.
    #[inline(always)]
    fn end(&mut self, flow: Flow) -> Result<(), Miss> {
        if flow == Flow::Leave {
            self.node = end();
        }
        Ok(())
    }

    /// Runs `body` on a copy of the machine, in a function of its own. The copy goes there and back in
    /// registers. Were the machine's address taken, the loop would keep all of it in memory.
    #[inline(always)]
    fn apart(&mut self, body: impl FnOnce(&mut Self) -> Result<(), Miss>) -> Result<(), Miss> {
        #[inline(never)]
        fn call<'vm, L: Language>(
            vm: &'vm mut Vm<L>,
            node: *const Node<L>,
            frame: *mut Value,
            target: Gc<Target<L>>,
            body: impl FnOnce(&mut Interpreter<'vm, L>) -> Result<(), Miss>,
        ) -> Option<NonNull<Node<L>>> {
            let mut m = Interpreter { vm, node, frame, target };
            body(&mut m).ok()?;
            let is_elsewhere = (m.frame, m.target) != (frame, target) && !m.has_ended();
            if is_elsewhere {
                m.top_frame().node = m.node;
                m.node = other_frame();
            }
            Some(m.node().into())
        }
        // SAFETY: `self` is not used while the copy lives, so the engine has one borrower.
        let vm = unsafe { std::ptr::read(&self.vm) };
        self.node = call(vm, self.node, self.frame, self.target, body).ok_or(Miss)?.as_ptr();
        Ok(())
    }
}
