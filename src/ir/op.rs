//! The operations of the IR, each defined once: operands, result and corner cases.
//!
//! Guest values do not appear here. The recorder splits each into a tag (`I32`) and a payload
//! (`I64`), so type propagation is constant folding of tags.

use super::{HostId, StateId, Val};
use crate::base::{AliasClass, Binary, Compare, Effects, Unary};

/// The machine type of an IR value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Also truth values, which are exactly 0 or 1.
    I32,
    I64,
    F64,
    /// An address: 64 bits natively, 32 in Wasm.
    Ptr,
    /// The type of an instruction without a result.
    Void,
}

/// How much memory an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// One byte of an `I32`; a load fills with zeros.
    Byte,
    /// All of the value's type.
    Full,
}

/// Where a load or store goes, relative to its `Ptr` operand. It never traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// May be negative.
    pub offset: i32,
    pub width: Width,
    pub class: AliasClass,
}

impl Access {
    /// A field of the engine's own.
    pub fn engine(offset: i32) -> Access {
        Access { offset, width: Width::Full, class: AliasClass::ENGINE }
    }
}

/// An `extern "C"` function of the engine. Its signature is that of the calling instruction:
/// the types of its operands and of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostFunction {
    pub name: &'static str,
    /// A code address natively; an index into the function table in Wasm.
    pub address: usize,
}

/// What an instruction does. Back ends see only the operations down to `Leave`; lowering
/// rewrites the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A plain tag is quicker to match on than one that is packed into a field.
#[repr(u8)]
pub enum Op {
    /// The bits of a constant, filled with zeros. Constants belong to no block.
    Const(u64),
    /// A parameter of its block.
    Param,
    Binary(Binary),
    Compare(Compare),
    Unary(Unary),
    /// `(condition: I32, if_true, if_false)`.
    Select,
    /// `(Ptr, bytes: I64) -> Ptr`. The distance may be negative.
    Offset,
    /// `(Ptr)`.
    Load(Access),
    /// `(Ptr, value)`.
    Store(Access),
    CallHost(HostId),
    /// `(entry: Ptr, vm: Ptr, frame: I32, argc: I32) -> I32`: calls an entry cell's content.
    CallEntry,
    /// `(vm: Ptr, frame: I32, argc: I32) -> I32`: calls the code being compiled.
    CallSelf,
    /// `(condition: I32, values…)`: if the condition's truth is `when`, puts the values and the two numbers
    /// in the engine, and returns `Status::EXIT`. Only for a back end that says that it has exits.
    Leave {
        when: bool,
        code: u32,
        exit: u32,
    },

    /// The address of a heap object, which the code holds weakly. Belongs to no block.
    Object(usize),
    /// A pointer into an allocation that was removed. Only frame states hold one.
    Virtual {
        allocation: Val,
        offset: i32,
    },
    /// `(condition: I32)`: leaves through the state unless the condition equals `expected`.
    Guard {
        expected: bool,
        exit: StateId,
    },
    /// `() -> Ptr`: this many uninitialized bytes of heap. Never collects.
    Allocate(u32),
    /// `()`: counts this many bytes of removed allocations toward the next collection.
    Charge(u32),
    /// `(object: Ptr, tag: I32)`: tells the collector that a value with this tag was stored.
    Barrier,
    /// `(object: Ptr, tag: I32, payload: I64)`: likewise, so that the collector may note the value instead.
    ItemBarrier,
    /// `(tag, payload, …) -> I64`: runs a slow path. Never collects, raises or calls guest code.
    Helper {
        entry: HostId,
        /// A constant: what the entry must find in the engine's registers, or null.
        pointer: Val,
        effects: Effects,
    },
    /// `(helper) -> I32`: the tag that goes with a helper's result. Directly follows it.
    HelperTag,
    /// `(frame: I32) -> I32`: the tag in a guest stack slot.
    SlotTag(i32),
    /// `(frame: I32)`: the payload in a guest stack slot.
    SlotBits(i32),
    /// `(frame: I32, tag, payload)`.
    SetSlot(i32),
    /// `(entry: Ptr, frame: I32, argc: I32) -> I32`: calls the function in slot `function` and
    /// gives its number of results, or leaves through the state. A null entry means this code.
    /// May collect and write anything.
    Call {
        function: i32,
        waiting: StateId,
    },
    /// `()`: spends budget, and on expiry collects in place or leaves through the state.
    Poll(StateId, Option<Weight>),
}

/// What a poll stands for while the profiler is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight {
    /// What it spends, in parts of a unit: about the nanoseconds since the last one.
    pub parts: u8,
    /// Whether it ends a loop's turn.
    pub is_turn: bool,
    /// Tells it from the code's other polls.
    pub number: u32,
}

impl Op {
    /// Whether equal operands give equal results, with no effect.
    #[inline]
    pub fn is_pure(self) -> bool {
        match self {
            Op::Binary(_) | Op::Compare(_) | Op::Unary(_) | Op::Select | Op::Offset | Op::HelperTag => true,
            Op::Helper { effects, .. } => !effects.varies,
            _ => false,
        }
    }

    /// Whether the instruction can go if nothing uses its result.
    #[inline]
    pub fn is_removable(self) -> bool {
        match self {
            Op::Load(_) | Op::SlotTag(_) | Op::SlotBits(_) | Op::Allocate(_) => true,
            Op::Helper { effects, .. } => effects.writes == 0,
            _ => self.is_pure(),
        }
    }

    pub fn is_allocation(self) -> bool {
        matches!(self, Op::Allocate(_))
    }

    /// The state through which the instruction may leave.
    pub fn state(mut self) -> Option<StateId> {
        self.state_mut().copied()
    }

    pub fn state_mut(&mut self) -> Option<&mut StateId> {
        match self {
            Op::Guard { exit: state, .. } | Op::Call { waiting: state, .. } | Op::Poll(state, _) => {
                Some(state)
            }
            _ => None,
        }
    }
}
