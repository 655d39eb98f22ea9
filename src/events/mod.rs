//! One typed stream of what the optimizing runtime does, and its views.
//!
//! Events own their data, so they keep no target alive and may outlive the engine. The text log, the JSON
//! lines, the exit table and the explanation know only what the events tell them.

mod event;
mod explain;
mod inliners;
mod json;
mod log;
mod samples;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod time_profile;

pub use event::{
    Cause, Compilation, Counters, Event, EventKind, Exit, FailedGuard, Frame, GraphVerdict, GreedySite,
    InlineDecision, Listing, NodeState, Stage, Summary, Topic,
};
pub use json::JSON_HEADER;
pub use log::Listener;
pub(crate) use log::Log;
pub(crate) use samples::{SAMPLE_PERIOD, periods_in};
pub use samples::{SampledStack, Samples, Tier};
pub use time_profile::{FunctionTime, TimeProfile};

pub use crate::inlining::{NodeInfo, Position, Size, TargetInfo};
