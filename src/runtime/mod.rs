//! Running guest code: frames, calls, the two tiers and the way between them.
//!
//! Two rules hold on every host. Compiled code returns a status and can write itself back into
//! interpreter frames. Native functions never call guest code: they return an [`Outcome`].

mod call_site;
mod code;
mod compiled;
mod compiler;
mod coroutine;
mod dispatch;
mod exits;
mod function;
mod inline;
mod interpreter;
mod lifecycle;
mod loops;
mod native;
mod observation;
mod poll;
pub(crate) mod profile;
mod program;
mod registers;
mod report;
mod run;
pub(crate) mod splitting;
mod stack;
mod switching;
mod target;
mod vm;

pub(crate) use call_site::DirectCall;
pub use call_site::Site;
pub(crate) use code::{CodeCells, CodeId};
pub(crate) use compiled::{Status, helper_shim};
pub use coroutine::{Coroutine, CoroutineStatus};
pub(crate) use dispatch::MAX_NESTING;
pub use function::Function;
pub use native::{CallMode, Native, NativeResult, Outcome, Wrapper};
pub use observation::{Moment, Stepping};
pub(crate) use poll::next_random;
pub use program::Program;
pub(crate) use registers::{Layout, MAX_EXIT_VALUES, MAX_HELPER_ARGUMENTS, Registers};
pub use run::{Bounds, Failure, Progress, Run};
pub(crate) use stack::MAX_COMPILED_SLOTS;
pub use stack::{Frame, Thread};
pub use target::Target;
pub use vm::{Stats, Vm};
