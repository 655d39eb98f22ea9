//! The host's stack, on which compiled code, callbacks and the recursive parts of the engine run.
//!
//! Overflowing it ends the process, or the Wasm instance, and its size is the host's choice. So compiled code gets a
//! [`budget`], past which calls are interpreted in the heap. That leaves a reserve for the rest of the engine, and
//! whatever recurses there asks [`has_room`] as it goes.

cfg_select! {
    all(target_arch = "wasm32", feature = "js") => {
        mod javascript;
        use javascript as system;
    }
    target_arch = "wasm32" => {
        mod system {
            pub fn budget(most: usize) -> usize {
                most
            }

            pub fn has_bytes(_: usize) -> bool {
                true
            }
        }
    }
    _ => {
        mod thread;
        use thread as system;
    }
}

const IS_WASM: bool = cfg!(target_arch = "wasm32");

/// The budget on an ample stack, or on one whose size is not known.
pub(crate) const MAX_BUDGET: i32 = if IS_WASM { 256 << 10 } else { 768 << 10 };

/// For a library function or a compilation at the end of the budget.
#[cfg_attr(all(target_arch = "wasm32", not(feature = "js")), allow(dead_code))]
const RESERVE_BYTES: usize = if IS_WASM { 160 << 10 } else { 192 << 10 };

/// Enough to go on from one question to the next, and then to report an error.
const MARGIN_BYTES: usize = if IS_WASM { 64 << 10 } else { 32 << 10 };

/// A [`Descent`] asks once in this many levels. In JavaScript a question takes microseconds.
const LEVELS_PER_QUESTION: u32 = if IS_WASM { 8 } else { 1 };

/// The bytes that compiled code may take from here on, by the back ends' estimates of its frames.
#[inline]
pub(crate) fn budget() -> i32 {
    system::budget(MAX_BUDGET as usize) as i32
}

/// Whether a recursion may go on.
#[inline]
pub(crate) fn has_room() -> bool {
    system::has_bytes(MARGIN_BYTES)
}

/// Counts the levels of a recursion, and watches the stack beneath it.
pub(crate) struct Descent {
    pub depth: u32,
    /// The depth down to which there is room.
    cleared: u32,
}

impl Default for Descent {
    /// The reserve holds the first levels.
    fn default() -> Self {
        Descent { depth: 0, cleared: 2 * LEVELS_PER_QUESTION }
    }
}

impl Descent {
    /// Goes a level down, and says whether the stack has room for that.
    #[inline]
    #[must_use]
    pub fn descend(&mut self) -> bool {
        self.depth += 1;
        if self.depth <= self.cleared {
            // The next way down may have larger frames than the last.
            self.cleared = self.cleared.min(self.depth + 2 * LEVELS_PER_QUESTION);
            return true;
        }
        self.cleared = self.depth + LEVELS_PER_QUESTION - 1;
        has_room()
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
