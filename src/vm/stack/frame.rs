//! Interpreter frames. A function lies in the slot under its frame's base, and its results replace it there.

use crate::abi::{After, Count, Link};
use crate::heap::Gc;
use crate::vm::{Language, Native, Node, Observed, Switch, Target};

/// One activation in the interpreter.
pub struct Frame<L: Language> {
    pub(crate) target: Gc<Target<L>>,
    /// The running node. In the top frame it is current only outside the interpreter's loop.
    pub(crate) node: *const Node<L>,
    /// Where a native frame goes on.
    pub(crate) then: Option<Native<L>>,
    pub(crate) base: u32,
    /// The further arguments, which lie under the function's slot.
    pub(crate) varargs: u32,
    /// Of the call that this frame is making.
    pub(crate) results: Count,
    pub(crate) after: After,
    pub(crate) link: Link,
    pub(crate) observed: Observed,
}

impl<L: Language> Frame<L> {
    #[inline(always)]
    pub(crate) fn new(target: Gc<Target<L>>, base: usize, link: Link) -> Self {
        Frame { node: target.nodes.as_ptr(), ..Frame::native(target, base, link) }
    }

    #[inline(always)]
    pub(crate) fn native(target: Gc<Target<L>>, base: usize, link: Link) -> Self {
        Frame {
            target,
            node: std::ptr::null(),
            then: None,
            base: base as u32,
            varargs: 0,
            results: Count::OPEN,
            after: After::Next,
            link,
            observed: Observed::NOT_AT_ALL,
        }
    }

    /// The same native frame, waiting for what a switch brings back.
    #[inline(always)]
    pub(crate) fn waiting_in(&self, switch: &Switch<L>) -> Self {
        Frame { link: self.link.with(switch.link()), results: Count::OPEN, then: Some(switch.then), ..*self }
    }

    /// What it runs.
    #[inline]
    pub fn target(&self) -> Gc<Target<L>> {
        self.target
    }

    /// What the language keeps with its function's tree. `None` for a native frame.
    #[inline]
    pub fn body(&self) -> Option<&L::Body> {
        self.target.body()
    }

    /// The stack position of its first slot. Its function is in the one before.
    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base as usize
    }

    /// The index of the node that it is at. `None` for a native frame.
    pub fn node_index(&self) -> Option<u32> {
        self.target.native.is_none().then(|| self.target.index_of(self.node))
    }

    /// The stack positions of its further arguments.
    pub fn varargs(&self) -> std::ops::Range<usize> {
        self.base() - 1 - self.varargs as usize..self.base() - 1
    }

    /// Whether it replaced its caller's frame.
    pub fn is_tail_call(&self) -> bool {
        self.link.has(Link::TAIL)
    }

    /// Whether it is a native frame that catches the errors of its call.
    pub fn is_protected(&self) -> bool {
        self.link.has(Link::PROTECTED)
    }

    /// Where it goes on after the call that it is making.
    pub fn after(&self) -> After {
        self.after
    }

    /// Where the caller put the function, and expects the results.
    #[inline(always)]
    pub(crate) fn result_position(&self) -> usize {
        let moved = if self.target.is_vararg { self.varargs + self.target.parameters + 1 } else { 0 };
        (self.base - 1 - moved) as usize
    }
}
