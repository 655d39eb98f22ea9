//! What each poll in compiled code stands for, while the profiler is on.
//!
//! A poll follows the work of many lines, and of the calls that are inlined into them. A sample that is taken there
//! goes to one of those instructions, picked at random by their estimated times.

use super::{Language, Target};
use crate::heap::Gc;

/// The instructions along one way since the last poll.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Trail {
    /// Of them all. If this is 0, there are none.
    pub time: u32,
    /// The index of the latest.
    last: u32,
}

/// A function and one of its nodes.
type Place<L> = (Gc<Target<L>>, u32);

/// The instructions of a trail that follow one another and come from one place.
struct Step<L: Language> {
    before: Trail,
    /// Where they come from, outermost first. The functions live as long as the code is valid.
    frames: Vec<Place<L>>,
}

/// Those of one piece of code.
pub(crate) struct Trails<L: Language> {
    steps: Vec<Step<L>>,
    /// By the number of the poll that ends them.
    ended: Vec<Trail>,
}

impl<L: Language> Trails<L> {
    pub fn new() -> Self {
        Trails { steps: Vec::new(), ended: Vec::new() }
    }

    pub fn extend(&mut self, trail: &mut Trail, time: u32, frames: impl Iterator<Item = Place<L>> + Clone) {
        let goes_on =
            trail.time > 0 && frames.clone().eq(self.steps[trail.last as usize].frames.iter().copied());
        if !goes_on {
            debug_assert!(frames.clone().all(|(target, node)| (node as usize) < target.nodes.len()));
            self.steps.push(Step { before: *trail, frames: frames.collect() });
            trail.last = self.steps.len() as u32 - 1;
        }
        trail.time += time;
    }

    /// Gives the number of its poll. The trail must not be empty.
    pub fn end(&mut self, trail: Trail) -> u32 {
        self.ended.push(trail);
        self.ended.len() as u32 - 1
    }

    /// The frames of an instruction that this poll stands for.
    pub fn pick(&self, poll: u32, random: u64) -> &[Place<L>] {
        let trail = self.ended[poll as usize];
        let moment = (random % u64::from(trail.time)) as u32;
        let mut step = &self.steps[trail.last as usize];
        while step.before.time > moment {
            step = &self.steps[step.before.last as usize];
        }
        &step.frames
    }
}
