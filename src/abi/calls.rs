//! How a frame is entered, what it waits for, and where it goes on.

/// How many native frames and resumers may wait for guest code, as in Lua 5.4.
pub(crate) const MAX_NESTING: u32 = 200;

/// How many arguments or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub(crate) u16);

impl Count {
    /// Of results: all, left open on the stack. Of operands: up to the last open value.
    pub const OPEN: Count = Count(u16::MAX);

    /// Exactly this many.
    #[inline(always)]
    pub const fn exactly(count: usize) -> Count {
        Count(count as u16)
    }

    /// The number, unless it is open.
    #[inline(always)]
    pub const fn fixed(self) -> Option<usize> {
        if self.0 == u16::MAX { None } else { Some(self.0 as usize) }
    }
}

/// Where a node goes on once its call has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[non_exhaustive]
pub enum After {
    /// At the next node.
    Next,
    /// In the node's continuation.
    Continuation,
    /// At the same node.
    Again,
    /// Nowhere: the function ends with the call's results.
    Return,
}

/// How a frame was entered, and what it is waiting for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Link(pub u8);

impl Link {
    pub const NONE: Link = Link(0);
    /// The frame beneath is interpreted, and goes on at its next node.
    pub const DIRECT: Link = Link(1);
    pub const TAIL: Link = Link(2);
    /// A native frame whose call or resume counts toward the nesting limit.
    pub const WAITING: Link = Link(4);
    pub const PROTECTED: Link = Link(8);
    pub const UNYIELDING: Link = Link(16);
    /// A native frame that waits in a switch, and will return the values that come back.
    pub const PASSES_ON: Link = Link(32);
    /// That frame, or else a wrapper's, will return `true` ahead of what it gets.
    pub const LEADS_WITH_TRUE: Link = Link(64);
    /// The frame beneath is that of a wrapper, which the interpreter has pushed for the one beneath that.
    pub const WRAPPED: Link = Link(128);

    #[inline(always)]
    pub fn has(self, other: Link) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn with(self, other: Link) -> Link {
        Link(self.0 | other.0)
    }

    pub fn entry_part(self) -> Link {
        Link(self.0 & (Link::DIRECT.0 | Link::TAIL.0))
    }
}

/// What a native frame does for the call that it waits on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallMode(pub(crate) Link);

impl CallMode {
    /// Nothing.
    pub const PLAIN: CallMode = CallMode(Link::WAITING);

    /// Errors stop here: see [`Language::unwinder`](crate::vm::Language::unwinder).
    pub fn protected(self) -> CallMode {
        CallMode(self.0.with(Link::PROTECTED))
    }

    /// Clears [`Thread::can_yield`](crate::runtime::Thread::can_yield) meanwhile.
    pub fn unyielding(self) -> CallMode {
        CallMode(self.0.with(Link::UNYIELDING))
    }
}
