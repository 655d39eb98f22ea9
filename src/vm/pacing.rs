//! Spending the budget of work that may be done between two polls.

use super::{Language, Transfer, Vm};
use crate::base::next_random;
use crate::options::Options;

/// Under stress, about one in this many checks leaves compiled code.
const STRESS_EXIT_PERIOD: u64 = 400;

/// The units that running through this many nodes spends. Only long functions and loops spend several.
#[inline]
pub(crate) fn cost_of(nodes: usize) -> u32 {
    const NODES_PER_UNIT: usize = 256;
    1 + (nodes / NODES_PER_UNIT) as u32
}

pub(crate) struct Pacing {
    /// The work done when it was last counted toward a pause in an observation.
    pub unobserved_since: u64,
    /// Such a pause is over, so compiled code must leave.
    pub must_observe: bool,
    /// The budget that has been handed out so far.
    pub issued: u64,
    pub random: u64,
}

impl Pacing {
    pub fn new(options: &Options) -> Pacing {
        Pacing { unobserved_since: 0, must_observe: false, issued: 0, random: options.stress_seed.into() }
    }
}

impl<L: Language> Vm<L> {
    /// Counts work that a native function has done. If this returns true, it should soon
    /// return [`Outcome::Poll`](super::Outcome::Poll).
    #[inline]
    pub fn spend(&self, units: u32) -> bool {
        self.heap.budget.spend(units);
        self.heap.budget.is_spent()
    }

    /// The budget spent so far, which measures the work of both tiers.
    pub(crate) fn spent(&self) -> u64 {
        self.pacing.issued.saturating_add_signed(-i64::from(self.heap.budget.left()))
    }

    /// That, less what was dropped to bring a collection on.
    pub(crate) fn work_done(&self) -> u64 {
        self.spent().saturating_sub(self.heap.forfeited_budget)
    }

    /// Has the next poll come after at most this many units.
    pub(crate) fn poll_within(&mut self, units: u32) {
        let excess = self.heap.budget.left().saturating_sub_unsigned(units).max(0);
        self.pacing.issued -= excess as u64;
        self.heap.budget.refill(self.heap.budget.left() - excess);
    }

    /// Makes the next poll stop for this.
    pub(crate) fn interrupt(&mut self, next: Transfer<L>) {
        self.control.interruption = Some(next);
        self.heap.budget.exhaust();
    }

    pub(crate) fn stress_seed(&self) -> u64 {
        self.pacing.random
    }

    pub(crate) fn rewind_stress(&mut self) {
        self.registers.stress = 1 + (next_random(&mut self.pacing.random) % (2 * STRESS_EXIT_PERIOD)) as i32;
    }
}
