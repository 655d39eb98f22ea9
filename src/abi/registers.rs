//! The part of the engine that compiled code reads and writes.

use std::mem::offset_of;

use crate::heap::pages::{Pages, Run};
use crate::heap::{Heap, Value};

pub(crate) const MAX_HELPER_ARGUMENTS: usize = 4;
/// A helper with fewer arguments is given zeros for the rest.
pub(crate) const MIN_HELPER_PAYLOADS: usize = 2;
/// The most values that one exit can hand over.
pub(crate) const MAX_EXIT_VALUES: usize = 1024;

#[repr(C)]
#[derive(Default)]
pub(crate) struct Registers {
    /// The running coroutine's stack. Compiled code knows its frame as a distance from here.
    pub stack: *mut Value,
    pub stack_bytes: u32,
    /// The host stack that compiled code may still take, by estimate.
    pub host_stack: i32,
    /// Goes with a status: the code that exits or refuses.
    pub code: u32,
    pub exit: u32,
    /// Goes with a refusal or a tail call.
    pub argc: u32,
    /// What the last call gave to code that left after it.
    pub call_status: i32,
    /// The split copy to call in place of the function's own target, or 0.
    pub callee: usize,
    /// Nodes to go until the next stress exit.
    pub stress: i32,
    /// The size of the allocations that compiled code has left out since the last poll.
    pub removed_bytes: u32,
    /// The tag of the latest helper's result.
    pub helper_tag: i32,
    /// The function of a helper that has no entry of its own.
    pub helper_pointer: usize,
    /// Goes with a poll while the profiler is on: which of its code's polls it is.
    pub poll_number: u32,
    /// Likewise: what the poll has spent, if it ends a loop's turn, and else 0.
    pub turn_parts: u32,
}

/// How every [`Vm`](super::Vm) begins.
#[repr(C)]
struct Head {
    registers: Registers,
    heap: Heap,
    exit_values: [u64; MAX_EXIT_VALUES],
}

/// Offsets from the `vm` pointer, and the engine's entry points for one language.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// `(vm, frame, status) -> status`.
    pub finish_call: usize,
    /// `(vm, top, code) -> must_leave`.
    pub poll: usize,
    /// The offset of the pointer to the running thread.
    pub thread: i32,
    /// The offset, in a thread, of its count of waiting native frames.
    pub nesting: i32,
}

impl Layout {
    pub const STACK: i32 = offset_of!(Head, registers.stack) as i32;
    pub const STACK_BYTES: i32 = offset_of!(Head, registers.stack_bytes) as i32;
    pub const HOST_STACK: i32 = offset_of!(Head, registers.host_stack) as i32;
    pub const CODE: i32 = offset_of!(Head, registers.code) as i32;
    pub const EXIT: i32 = offset_of!(Head, registers.exit) as i32;
    pub const ARGC: i32 = offset_of!(Head, registers.argc) as i32;
    pub const CALL_STATUS: i32 = offset_of!(Head, registers.call_status) as i32;
    pub const CALLEE: i32 = offset_of!(Head, registers.callee) as i32;
    pub const STRESS: i32 = offset_of!(Head, registers.stress) as i32;
    pub const REMOVED_BYTES: i32 = offset_of!(Head, registers.removed_bytes) as i32;
    pub const HELPER_TAG: i32 = offset_of!(Head, registers.helper_tag) as i32;
    pub const HELPER_POINTER: i32 = offset_of!(Head, registers.helper_pointer) as i32;
    pub const POLL_NUMBER: i32 = offset_of!(Head, registers.poll_number) as i32;
    pub const TURN_PARTS: i32 = offset_of!(Head, registers.turn_parts) as i32;
    pub const HEAP: i32 = offset_of!(Head, heap) as i32;
    pub const BUDGET: i32 = offset_of!(Head, heap.budget) as i32;
    pub const EXIT_VALUES: i32 = offset_of!(Head, exit_values) as i32;

    /// The offsets of a size class's next free address and of its run's end.
    pub fn run(class: usize) -> (i32, i32) {
        let run = offset_of!(Head, heap.pages) + offset_of!(Pages, runs) + class * size_of::<Run>();
        ((run + offset_of!(Run, next)) as i32, (run + offset_of!(Run, end)) as i32)
    }
}
