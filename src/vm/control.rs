//! Control on its way between frames, tiers and coroutines.

use super::{Alarm, Coroutine, Language, Outcome, Target};
use crate::abi::Link;
use crate::heap::Gc;

/// What happens next. Arguments and results end at the stack's top.
// Behind a byte-sized tag, copies straddle the fields just written, and stall (`coroutines`).
#[repr(usize)]
pub(crate) enum Transfer<L: Language> {
    /// Run the top frame's node.
    Interpret,
    /// Run the continuation of the top frame's node.
    Continue,
    /// Poll, then run the top frame's node.
    Poll,
    /// Go on in the compiled entry of the loop whose header the top frame is at.
    EnterLoop(Gc<Target<L>>),
    /// Call the function at this position, through this target if a call site chose one.
    Call(usize, Option<Gc<Target<L>>>, Link),
    /// Give the top frame the results from this position up.
    Returned(usize),
    Raise(L::Error),
    /// Something that the top native frame asked for, other than a return or a call.
    Request(Outcome<L>),
    /// Set the run aside until its embedder answers the top native frame.
    Wait,
    /// Stop the run, before the top frame's node or before it takes the results at this position.
    Stop(Alarm, Option<usize>),
}

/// The frames that a dispatch loop leaves alone.
pub(crate) struct Floor<L: Language> {
    pub coroutine: Gc<Coroutine<L>>,
    pub depth: usize,
    /// Whether compiled code is waiting for this loop.
    pub nested: bool,
}

impl<L: Language> Clone for Floor<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Floor<L> {}
