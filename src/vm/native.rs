//! Native functions. They never call guest code: they say "call this, then continue there" and
//! keep their state in their frame, so a guest can yield or await beneath any of them.

use super::{Coroutine, Function, Language, Target, Vm};
use crate::abi::{CallMode, Count, Link};
use crate::heap::{Gc, Value};

/// A native function, or a continuation of one. Its arguments are [`Vm::arguments`]; a
/// continuation finds the frame as it was left, with results in place of the call.
///
/// No collection happens while it runs, unless it asks for one or starts a run of its own.
pub type Native<L> = fn(&mut Vm<L>) -> NativeResult<L>;

/// How a [`Native`] ends.
pub type NativeResult<L> = Result<Outcome<L>, <L as Language>::Error>;

/// What a native function wants to happen next. Counts are of values at the top of the stack.
#[non_exhaustive]
// As for `Transfer`.
#[repr(usize)]
pub enum Outcome<L: Language> {
    /// Return this many values.
    Return(usize),
    /// Call the value under this many arguments.
    Call {
        /// How many arguments.
        arguments: usize,
        /// How many results replace the function and its arguments.
        results: Count,
        /// What the frame does for the call.
        mode: CallMode,
        /// Where to go on.
        then: Native<L>,
    },
    /// Pass this many values to a suspended coroutine. The continuation gets what it yields or
    /// returns, or its error, and tells which from its status.
    Resume(Gc<Coroutine<L>>, usize, Native<L>),
    /// Pass this many values to the resumer. The continuation gets those of the next resume.
    Yield(usize, Native<L>),
    /// As `Resume` or `Yield`, where the engine may do the continuation's work itself.
    Switch(Switch<L>),
    /// End the coroutine with the error on top of the stack, keeping its frames.
    Fail,
    /// Have compiled frames written back until this many frames are visible beneath the
    /// caller's own, or all of every coroutine for `usize::MAX`.
    Inspect(usize, Native<L>),
    /// Let the engine poll, in the midst of long work.
    Poll(Native<L>),
    /// Set the whole run aside, if [`Vm::can_await`]. The continuation gets [`Vm::answer`]'s values.
    Await(Native<L>),
    /// End the whole run with this code. No guest handler runs.
    Halt(i32),
    /// End the coroutine as if its function had returned nothing. It must have a resumer.
    Finish,
}

/// A resume or a yield whose continuation only returns the values that come back, unless the coroutine that it
/// has resumed fails. The engine then mostly puts those straight where the native function's caller wants them.
pub struct Switch<L: Language> {
    /// `None` for a yield.
    pub(crate) to: Option<Gc<Coroutine<L>>>,
    pub(crate) then: Native<L>,
    /// The number of values above a byte for the link. Copying two fields as one word would stall on their stores.
    count_and_link: u64,
}

impl<L: Language> Switch<L> {
    /// See [`Outcome::Resume`].
    #[inline]
    pub fn resume(coroutine: Gc<Coroutine<L>>, count: usize, then: Native<L>) -> Self {
        Switch::new(Some(coroutine), count, then, Link::WAITING.with(Link::PASSES_ON))
    }

    /// See [`Outcome::Yield`].
    #[inline]
    pub fn suspend(count: usize, then: Native<L>) -> Self {
        Switch::new(None, count, then, Link::PASSES_ON)
    }

    /// Says that the continuation returns `true` ahead of the values.
    #[inline]
    pub fn leading_with_true(self) -> Self {
        Switch::new(self.to, self.count(), self.then, self.link().with(Link::LEADS_WITH_TRUE))
    }

    /// One whose continuation always runs.
    pub(crate) fn opaque(to: Option<Gc<Coroutine<L>>>, count: usize, then: Native<L>) -> Self {
        Switch::new(to, count, then, if to.is_some() { Link::WAITING } else { Link::NONE })
    }

    #[inline(always)]
    fn new(to: Option<Gc<Coroutine<L>>>, count: usize, then: Native<L>, link: Link) -> Self {
        Switch { to, then, count_and_link: (count as u64) << u8::BITS | u64::from(link.0) }
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        (self.count_and_link >> u8::BITS) as usize
    }

    /// What the native frame waits for.
    #[inline(always)]
    pub(crate) fn link(&self) -> Link {
        Link(self.count_and_link as u8)
    }
}

/// A native function that only calls one of its values and returns that call's results after a
/// value of its own, as Lua's `pcall` does. See [`Machine::call_through`](crate::node::Machine::call_through).
pub struct Wrapper<L: Language> {
    pub(crate) target: Gc<Target<L>>,
    pub(crate) kept: usize,
    pub(crate) mode: CallMode,
    pub(crate) lead: Value,
    pub(crate) then: Native<L>,
}

impl<L: Language> Wrapper<L> {
    /// The frame of `function` holds `kept` values under its callee, and waits in `mode`.
    /// Its continuation `then` must do nothing but return `lead` and the results.
    pub fn new(function: Gc<Function<L>>, kept: usize, mode: CallMode, lead: Value, then: Native<L>) -> Self {
        let mode =
            if lead == Value::bool(true) { CallMode(mode.0.with(Link::LEADS_WITH_TRUE)) } else { mode };
        Wrapper { target: function.target, kept, mode, lead, then }
    }
}

/// The running native function's frame.
impl<L: Language> Vm<L> {
    /// All of its values: at first, its arguments.
    #[inline]
    pub fn arguments(&self) -> &[Value] {
        &self.stacks.thread.stack[self.frame().base()..self.stacks.thread.top]
    }

    /// All of its values.
    #[inline]
    pub fn arguments_mut(&mut self) -> &mut [Value] {
        let base = self.frame().base();
        &mut self.stacks.thread.stack[base..self.stacks.thread.top]
    }

    /// One of its values, counted from 0, or nil past the last.
    #[inline]
    pub fn argument(&self, index: usize) -> Value {
        let position = self.frame().base().saturating_add(index);
        if position < self.stacks.thread.top { self.stacks.thread.stack[position] } else { Value::NIL }
    }

    /// Pads with nils or truncates, so that it has this many values.
    #[inline]
    pub fn resize_frame(&mut self, count: usize) {
        self.resize_to(self.frame().base() + count);
    }

    /// The function that the top frame runs.
    #[inline]
    pub fn running_function(&self) -> Gc<Function<L>> {
        self.stacks.thread.function_of(self.frame())
    }

    /// Returns one value.
    #[inline]
    pub fn give(&mut self, value: impl Into<Value>) -> NativeResult<L> {
        self.push(value);
        Ok(Outcome::Return(1))
    }
}
