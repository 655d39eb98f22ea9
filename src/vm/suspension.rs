//! What compiled code leaves behind when it exits for a yield.

use super::{Frame, Language, Thread};
use crate::abi::{Link, MAX_EXIT_VALUES};
use crate::heap::Value;

type ExitValues = [u64; MAX_EXIT_VALUES];

/// One such exit, worked out once. Positions count from the outermost frame's base.
pub(crate) struct Suspension<L: Language> {
    pub exit: u32,
    /// Which of the exit's values is that base, in bytes.
    pub origin: u16,
    /// Which is that frame's count of further arguments, unless it is constant.
    pub varargs: Option<u16>,
    /// Outermost first.
    pub frames: Vec<Frame<L>>,
    /// Whether the call does nothing but yield its arguments. Then the last of the frames is its own, waiting.
    pub is_plain: bool,
    /// What the frames add to their thread's counts.
    pub nesting: u32,
    pub unyielding: u32,
    /// The call that yields: its function's position, its arguments' end and its link.
    pub function: u32,
    pub top: u32,
    pub link: Link,
    /// How far the frames need the stack.
    pub end: u32,
}

impl<L: Language> Suspension<L> {
    /// The position of the outermost frame's base.
    #[inline(always)]
    pub fn origin_in(&self, values: &ExitValues) -> u32 {
        values[usize::from(self.origin) % MAX_EXIT_VALUES] as u32 / Value::SIZE as u32
    }

    /// The frames beneath the call that yields.
    pub fn callers(&self) -> &[Frame<L>] {
        &self.frames[..self.frames.len() - usize::from(self.is_plain)]
    }

    /// Pushes its frames, or only the callers. The outermost was entered by `link`.
    #[inline(always)]
    pub fn push_frames(&self, models: &[Frame<L>], thread: &mut Thread<L>, values: &ExitValues, link: Link) {
        let (origin, depth) = (self.origin_in(values), thread.frames.len());
        thread.nesting += self.nesting;
        thread.unyielding += self.unyielding;
        for model in models {
            thread.frames.push(Frame { base: origin + model.base, ..*model });
        }
        let outermost = &mut thread.frames[depth];
        outermost.link = outermost.link.with(link);
        if let Some(index) = self.varargs {
            outermost.varargs = values[usize::from(index)] as u32;
        }
    }
}
