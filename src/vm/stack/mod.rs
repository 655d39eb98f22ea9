//! Guest stacks, their frames, and the coroutines that own them.

mod coroutine;
#[cfg(all(feature = "lua", unix))]
mod foreign;
mod frame;
mod observation;
mod thread;
mod values;
mod walk;

pub(crate) use coroutine::Stacks;
pub use coroutine::{Coroutine, CoroutineStatus};
pub use frame::Frame;
pub use observation::{Moment, Stepping};
pub(crate) use observation::{Observed, ObservedStage};
pub use thread::Thread;
pub(crate) use values::has_room_for_code;
pub use walk::{Activation, Activations};
