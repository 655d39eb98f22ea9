//! One SSA IR for both back ends: how it is optimized, checked and lowered. It knows no language.

mod cfg;
mod fold;
mod graph;
mod lower;
mod op;
mod passes;
mod print;
mod sources;
mod state;
mod verify;

pub(crate) use cfg::Cfg;
pub(crate) use graph::{BlockId, End, Graph, HostId, Inst, StateId, Val};
pub(crate) use lower::{Context, ExitPlan, ExitTable, Lowered, Source, lower};
pub(crate) use op::{Access, HostFunction, Op, Type, Weight, Width};
pub(crate) use passes::optimize;
pub(crate) use print::{listing, print};
pub(crate) use state::{ExitReason, FrameState, Place, Resume, VirtualObject};
pub(crate) use verify::verify;

/// Why a compilation gives no code.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bailout {
    /// It may succeed without inlining.
    TooLarge,
    /// The host declines.
    Refused(String),
    /// A fault in the compiler.
    Internal(String),
}
