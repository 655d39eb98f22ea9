//! Control on its way between frames, tiers and coroutines.

use super::{Alarm, Coroutine, Frame, Language, Outcome, Stacks, Switch, Target};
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
    /// Call the native function at this position, which is likely to yield.
    CallToYield(usize, Link),
    /// Go on in the top frame's compiled resume entry.
    EnterResumed(Gc<Target<L>>),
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

/// Where a dispatch loop began. It leaves alone the frames that existed then.
pub(crate) struct Boundary<L: Language> {
    pub coroutine: Gc<Coroutine<L>>,
    pub depth: usize,
    pub beneath: Beneath,
}

/// What waits for a dispatch loop, in its coroutine.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Beneath {
    Nothing,
    /// Its frames lie just beneath, and are in no list.
    CompiledCode,
    /// A native function that has called guest code itself. No compiled code beneath it can be unwound.
    Native,
}

/// What a native function that has called guest code itself must end with, at once.
#[cfg_attr(not(all(feature = "lua", unix)), allow(dead_code))]
pub(crate) enum Escape<L: Language> {
    Error(L::Error),
    Yield(Switch<L>),
    /// No frame of a resumed coroutine has caught the error on its top.
    Failure,
    Halt(i32),
    /// The run's bounds stop it, whatever the function gives.
    Stop,
}

/// How far a coroutine has come that a native function has resumed itself.
#[cfg_attr(not(all(feature = "lua", unix)), allow(dead_code))]
pub(crate) enum Resumed {
    Returned,
    Yielded(usize),
    Failed,
    /// It was not resumed.
    TooDeep,
}

/// Compiled code is writing its frames back, one activation after another, innermost first.
pub(crate) struct Unwinding<L: Language> {
    /// Those written back so far, innermost first.
    pub frames: Vec<Frame<L>>,
    /// What the callers are unwinding for. `None` if one activation has left on its own account.
    pub blocked: Option<Blocked<L>>,
}

impl<L: Language> Unwinding<L> {
    pub fn is_for_yield(&self) -> bool {
        matches!(self.blocked, Some(Blocked { transfer: Transfer::Request(Outcome::Switch(_)), .. }))
    }

    /// Whether an error is blocked, and one of the frames from this index up catches it.
    pub fn is_caught_from(&self, first: usize) -> bool {
        let is_error = matches!(self.blocked, Some(Blocked { transfer: Transfer::Raise(_), .. }));
        is_error && self.frames[first..].iter().any(Frame::is_protected)
    }
}

/// Something that a nested dispatch loop could not do, because it needs the compiled frames beneath it.
pub(crate) struct Blocked<L: Language> {
    pub transfer: Transfer<L>,
    /// Where those frames belong among their coroutine's.
    pub depth: usize,
    /// The coroutine that was running, which may be another.
    pub coroutine: Gc<Coroutine<L>>,
}

/// What is under way between the interpreter, compiled code and the dispatch loops.
pub(crate) struct Control<L: Language> {
    /// What the interpreter has left its loop for, unless that is a return.
    pub pending: Option<Transfer<L>>,
    /// Where that return's results are. Copying a whole transfer would stall on the stores that made it.
    pub returned: usize,
    /// What the next poll stops for.
    pub interruption: Option<Transfer<L>>,
    /// Of the innermost dispatch loop.
    pub boundary: Option<Boundary<L>>,
    pub unwinding: Unwinding<L>,
    /// How many native functions are waiting for guest code that they have called themselves.
    pub reentries: u32,
}

impl<L: Language> Control<L> {
    pub fn new() -> Self {
        let unwinding = Unwinding { frames: Vec::new(), blocked: None };
        Control { pending: None, returned: 0, interruption: None, boundary: None, unwinding, reentries: 0 }
    }

    /// The innermost dispatch loop's boundary, if it is in the running coroutine.
    #[inline(always)]
    pub fn boundary_in(&self, stacks: &Stacks<L>) -> Option<&Boundary<L>> {
        self.boundary.as_ref().filter(|boundary| stacks.running == Some(boundary.coroutine))
    }

    /// Whether the frames that are left are all beneath the innermost dispatch loop.
    #[inline(always)]
    pub fn is_at_boundary(&self, stacks: &Stacks<L>) -> bool {
        self.boundary_in(stacks).is_some_and(|boundary| boundary.depth == stacks.thread.frames.len())
    }
}
