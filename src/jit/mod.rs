//! From hot nodes to installed code, and from an exit back to frames. Nothing here runs guest code.

mod call_profile;
mod exits;
mod inline;
mod lifecycle;
mod loops;
mod perf_map;
mod recorder;
mod resuming;
mod slicing;
mod time_limit;
