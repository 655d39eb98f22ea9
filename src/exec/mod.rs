//! Running guest code: the interpreter, calls between the tiers, coroutines, runs and polls.
//!
//! Two rules hold on every host. Compiled code returns a status and can write itself back into
//! interpreter frames. Native functions do not call guest code: they return an [`Outcome`](crate::vm::Outcome).
//! Only those written in C are excepted from that.

mod compiled;
mod dispatch;
mod interpreter;
mod observation;
mod poll;
mod quick_switch;
mod reentry;
mod round_trip;
mod run;
mod start;
mod switching;
