//! The stages after recording. They own their graph and never read the heap, so any thread may run them.

mod pipeline;
mod queue;

pub(crate) use pipeline::{Job, Product, Ticket, contain_panic};
pub(crate) use queue::{Compiler, Finished};
