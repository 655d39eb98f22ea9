//! An engine's state, and whatever can be done to it without running guest code.
//!
//! [`Language`], [`Machine`], [`Node`], [`Target`], [`Frame`], [`Thread`] and [`Vm`] refer to one another.
//! That is the core's one cycle, and it stays within this folder.

mod bounds;
mod code;
mod collection;
mod control;
mod engine;
mod function;
mod invalidation;
mod language;
mod native;
mod node;
mod pacing;
mod profile;
mod profiler;
mod program;
mod report;
mod runs;
mod stack;
mod suspension;
mod target;
mod targets;
mod timing;
mod trails;

pub(crate) use bounds::Alarm;
pub use bounds::Bounds;
pub(crate) use code::{Code, CodeId, Jit, Share, Unrecorded};
pub(crate) use control::{Beneath, Blocked, Boundary, Control, Escape, Resumed, Transfer};
pub use engine::{Stats, Vm};
pub use function::Function;
pub use language::{Cache, Language, Limit};
pub use native::{Native, NativeResult, Outcome, Switch, Wrapper};
pub use node::{
    Address, Arm, Chain, Field, Helper, HelperContext, Integer, Machine, Miss, Node, NodeSpec, Opcode,
    Operand, Sealed, Signature, Site, Slot, Slow, SlowPath, Step, TreeSpec,
};
pub(crate) use node::{DirectCall, LoopRange, Tree};
pub(crate) use pacing::{Pacing, cost_of};
pub use profile::{Profile, Readiness, Speculation};
pub(crate) use profiler::{Profiler, Spot};
pub use program::Program;
pub(crate) use report::{Reporter, node_states};
pub use runs::{Failure, Progress, Run};
pub(crate) use runs::{RunEntry, RunPoint, Runs};
pub use stack::{Activation, Activations, Coroutine, CoroutineStatus, Frame, Moment, Stepping, Thread};
pub(crate) use stack::{Observed, ObservedStage, Stacks, has_room_for_code};
pub(crate) use suspension::Suspension;
pub use target::Target;
pub(crate) use target::{Closures, Latest, ResumePoint, Role, State};
pub(crate) use targets::Targets;
pub(crate) use timing::{Activity, Timing};
pub(crate) use trails::{Trail, Trails};
