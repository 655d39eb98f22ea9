//! Running guest code: frames, calls, the two tiers and the way between them.
//!
//! Two rules hold on every host. Compiled code returns a status and can write itself back into
//! interpreter frames. Native functions never call guest code: they return an [`Outcome`].

pub use crate::abi::CallMode;
pub use crate::vm::{
    Activation, Activations, Bounds, Coroutine, CoroutineStatus, Failure, Frame, Function, Moment, Native,
    NativeResult, Outcome, Program, Progress, Run, Site, Stats, Stepping, Switch, Target, Thread, Vm,
    Wrapper,
};
