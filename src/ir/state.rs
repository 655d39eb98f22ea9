//! Frame states: what the interpreter needs to go on from a point in compiled code.

use super::{Access, StateId, Val};
use crate::abi::{After, CallMode, Count};

/// Why compiled code leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// A node met a case that it had not been specialized for.
    GuardMissed,
    ColdBranch,
    NewCallee,
    /// A call left another number of values than it always had.
    ValueCount,
    /// The node has a slow path to run, such as raising an error.
    SlowPath,
    /// A loop entry's loop is over.
    LoopEnd,
    /// A poll has found work for the interpreter.
    Poll,
    /// A call raised, yielded or inspected frames, or invalidated this code.
    Call,
    /// The coroutine is about to be suspended. The code has put its values on the stack itself.
    Yield,
    /// So that the host can swap in its optimized version of the code.
    Reentry,
    Stress,
}

impl ExitReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::GuardMissed => "guard missed",
            Self::ColdBranch => "cold branch",
            Self::NewCallee => "new callee",
            Self::ValueCount => "value count",
            Self::SlowPath => "slow path",
            Self::LoopEnd => "loop end",
            Self::Poll => "poll",
            Self::Call => "call",
            Self::Yield => "yield",
            Self::Reentry => "reentry",
            Self::Stress => "stress",
        }
    }

    /// Whether taking the exit proves the profile wrong.
    pub fn is_speculative(self) -> bool {
        matches!(self, Self::GuardMissed | Self::ColdBranch | Self::NewCallee | Self::ValueCount)
    }
}

/// What a frame does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    Node,
    Continuation,
    /// It has made a call.
    Waiting {
        results: Count,
        after: After,
    },
    /// It is about to call the function in the slot with this index.
    Calling {
        function: u16,
        arguments: u16,
        results: Count,
        after: After,
    },
    /// It ends, with the values from the slot with this index up as its results.
    Returning(u16),
    /// It is a wrapper's native frame. `then` is the address of its continuation.
    Wrapping {
        mode: CallMode,
        then: usize,
    },
}

impl Resume {
    /// Whether the frame has made a call.
    pub fn is_calling(self) -> bool {
        matches!(self, Resume::Waiting { .. } | Resume::Wrapping { .. })
    }
}

/// Where a frame is, in its function and on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The address of its target.
    pub target: usize,
    pub node: u32,
    pub resume: Resume,
    /// The positions of its first value and of its slot 0, counted from the outermost frame's base.
    pub first: i32,
    pub base: i32,
    pub is_tail_call: bool,
    /// An inlined callee has passed this frame's call on, by a tail call that was not inlined.
    pub callee_is_tail_call: bool,
}

/// An allocation that was removed, as it would be now.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    pub allocation: Val,
    pub bytes: u32,
    /// In the order of their first stores.
    pub fields: Vec<(Access, Val)>,
}

/// One frame, and through its parent the frames that it is inlined into.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameState {
    pub parent: Option<StateId>,
    pub place: Place,
    /// Read only in the innermost frame, as are `objects`.
    pub reason: ExitReason,
    /// Which of the recorder's visits to a node made it.
    pub visit: u32,
    /// Whether it is still true once one of its guards has passed. It is not if a helper that could have
    /// refused has done its work, or if it lies further along the side that fails.
    pub is_reusable: bool,
    /// The three below, then a tag and a payload for each slot from `place.first` up.
    pub values: Vec<Val>,
    pub objects: Vec<VirtualObject>,
}

impl FrameState {
    /// The outermost frame's base, in bytes from the stack's bottom.
    pub const FRAME: usize = 0;
    /// How many further arguments the frame has.
    pub const VARARGS: usize = 1;
    /// How many open values lie in memory after its slots.
    pub const OPEN: usize = 2;
    pub const SLOTS: usize = 3;

    /// Each slot's position, tag and payload.
    pub fn slots(&self) -> impl Iterator<Item = (i32, Val, Val)> {
        (self.place.first..)
            .zip(self.values[Self::SLOTS..].as_chunks().0)
            .map(|(position, &[tag, payload])| (position, tag, payload))
    }

    /// Each slot's payload.
    pub fn payloads(&self) -> impl Iterator<Item = Val> {
        self.values[Self::SLOTS..].as_chunks().0.iter().map(|&[_, payload]| payload)
    }

    /// The payload of its function, which lies just under its slot 0.
    pub fn function(&self) -> Val {
        let index = (self.place.base - 1 - self.place.first) as usize;
        self.values[Self::SLOTS + 2 * index + 1]
    }

    /// The position after its last slot.
    pub fn end(&self) -> i32 {
        self.place.first + (self.values.len() - Self::SLOTS) as i32 / 2
    }

    pub fn operands(&self) -> impl Iterator<Item = Val> {
        let fields = self.objects.iter().flat_map(|object| &object.fields);
        self.values.iter().copied().chain(fields.map(|field| field.1))
    }

    /// The fields of its removed allocations.
    pub fn fields_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        self.objects.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.1)
    }
}
