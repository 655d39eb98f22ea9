//! The contract between an engine and the code that is generated for it.

mod calls;
mod entry;
mod registers;

pub use calls::{After, CallMode, Count};
pub(crate) use calls::{Link, MAX_NESTING};
pub(crate) use entry::{CodeCells, EntryPoints, MAX_COMPILED_SLOTS, Status};
pub(crate) use registers::{Layout, MAX_EXIT_VALUES, MAX_HELPER_ARGUMENTS, MIN_HELPER_PAYLOADS, Registers};
