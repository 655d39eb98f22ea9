//! A coroutine's guest stack and frames.
//!
//! Every slot always holds a valid value: a collection clears those that it does not trace.

use crate::abi::{Link, MAX_COMPILED_SLOTS};
use crate::heap::{Gc, Tracer, Value};
use crate::vm::{Frame, Function, Language};

/// A larger stack would count against the memory limit for no reason.
const MAX_REUSED_SLOTS: usize = 512;

/// A coroutine's stack and frames.
pub struct Thread<L: Language> {
    pub(crate) stack: Vec<Value>,
    /// The end of a native frame, of open values, or of what a collection must keep.
    pub(crate) top: usize,
    pub(crate) frames: Vec<Frame<L>>,
    /// Waiting native frames, here and in the resumers.
    pub(crate) nesting: u32,
    /// The resumers' share of that.
    pub(crate) inherited: u32,
    pub(crate) unyielding: u32,
    pub(crate) observation: Option<[u32; 3]>,
    /// Where the frame of the latest observer was.
    pub(crate) observer_depth: u32,
    /// The units of the budget for which its observation is paused.
    pub(crate) unobserved: u32,
    /// Under observation, how many of its frames have not gone on since it was last resumed.
    pub(crate) suspended_frames: u32,
}

impl<L: Language> Default for Thread<L> {
    fn default() -> Self {
        Thread {
            stack: Vec::new(),
            top: 0,
            frames: Vec::new(),
            nesting: 0,
            inherited: 0,
            unyielding: 0,
            observation: None,
            observer_depth: 0,
            unobserved: 0,
            suspended_frames: 0,
        }
    }
}

impl<L: Language> Thread<L> {
    /// The frames, outermost first. Those of compiled code are missing until
    /// [`Outcome::Inspect`](crate::vm::Outcome::Inspect) has had them written back, but
    /// [`Vm::activations`](crate::vm::Vm::activations) sees those too.
    #[inline]
    pub fn frames(&self) -> &[Frame<L>] {
        &self.frames
    }

    /// The values, up to the top.
    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.stack[..self.top]
    }

    /// The values, up to the top.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.stack[..self.top]
    }

    /// The function that a frame runs.
    pub fn function_of(&self, frame: &Frame<L>) -> Gc<Function<L>> {
        self.stack[frame.base() - 1].get().expect("a function lies under every frame")
    }

    /// Whether no frame forbids yielding.
    pub fn can_yield(&self) -> bool {
        self.unyielding == 0
    }

    /// Drops the values, if nothing else of a call is left and the stack is small. Says whether it did.
    #[inline]
    pub(crate) fn clear_for_reuse(&mut self) -> bool {
        let is_reusable = self.frames.is_empty()
            && !self.is_observed()
            && (1..=MAX_REUSED_SLOTS).contains(&self.stack.len());
        if is_reusable {
            self.top = 0;
        }
        is_reusable
    }

    /// The memory of the stack and the frames.
    pub(crate) fn bytes(&self) -> usize {
        let frames = self.frames.capacity() * size_of::<Frame<L>>();
        size_of::<Self>() + size_of_val(self.stack.as_slice()) + frames
    }

    pub(crate) fn trace(&mut self, tracer: &mut Tracer) {
        // Frames that are waiting may use slots above the top when they go on.
        let needed = self.top + MAX_COMPILED_SLOTS;
        if self.stack.len() > 2 * needed {
            self.stack.truncate(needed);
            self.stack.shrink_to_fit();
            self.frames.shrink_to(2 * self.frames.len());
        }
        tracer.stack(&mut self.stack, self.top);
        self.frames.iter().for_each(|frame| tracer.object(frame.target));
    }

    /// Counts the frames that wait in the thread that resumes this one, and the one that does so.
    #[inline(always)]
    pub(crate) fn inherit_nesting(&mut self, resumer: &mut Self) {
        resumer.nesting += 1;
        self.inherited = resumer.nesting;
        self.nesting += resumer.nesting;
    }

    #[inline(always)]
    pub(crate) fn disown_nesting(&mut self) {
        self.nesting -= std::mem::take(&mut self.inherited);
    }

    /// Counts a native frame that has begun to wait.
    #[inline]
    pub(crate) fn start_waiting(&mut self, link: Link) {
        self.nesting += u32::from(link.has(Link::WAITING));
        self.unyielding += u32::from(link.has(Link::UNYIELDING));
    }

    /// Ends a native frame's wait.
    #[inline]
    pub(crate) fn stop_waiting(&mut self, index: usize) {
        let link = self.frames[index].link;
        self.frames[index].link = link.entry_part();
        self.end_wait(link);
    }

    /// The inverse of [`Thread::start_waiting`].
    #[inline]
    pub(crate) fn end_wait(&mut self, link: Link) {
        self.nesting -= u32::from(link.has(Link::WAITING));
        self.unyielding -= u32::from(link.has(Link::UNYIELDING));
    }
}
