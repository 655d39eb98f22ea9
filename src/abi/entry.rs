//! What a piece of compiled code returns, reads about itself, and may use.

use std::cell::Cell;
use std::mem::offset_of;

use super::Layout;

/// The most slots that compiled code may use, its inlined frames included.
pub(crate) const MAX_COMPILED_SLOTS: usize = 4096;

/// What an entry returns if not a number of results, which it has put in its function's slot and up.
pub(crate) enum Status {}

impl Status {
    /// The code has stored an exit's number and values.
    pub const EXIT: i32 = -1;
    /// The code has done nothing, because something that it needs is short.
    pub const REFUSED: i32 = -2;
    /// The code has put another function and its arguments in its place.
    pub const TAIL_CALL: i32 = -3;
    /// The caller must write itself back, for the sake of what the engine has set aside.
    pub const UNWIND: i32 = -4;
}

/// What running code reads about itself.
#[derive(Default)]
#[repr(C)]
pub(crate) struct CodeCells {
    /// Negative once the code is invalid.
    pub stale: Cell<i32>,
    pub frame_bytes: Cell<i32>,
    pub asks_reentry: Cell<i32>,
}

impl CodeCells {
    pub const STALE: i32 = offset_of!(CodeCells, stale) as i32;
    pub const FRAME_BYTES: i32 = offset_of!(CodeCells, frame_bytes) as i32;
}

/// The addresses by which compiled code gets back into an engine for one language.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryPoints {
    /// The entry of a function without code: `(vm, frame, argc) -> status`.
    pub interpreted: usize,
    /// Likewise for a split copy.
    pub split: usize,
    /// Likewise for a native function.
    pub native: usize,
    /// Likewise for one that has resumed a coroutine.
    pub resuming: usize,
    pub layout: Layout,
}
