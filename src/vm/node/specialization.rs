//! A node's state: which of its specializations have been needed, and what that costs.

use crate::base::Cost;
use crate::vm::{Language, Node, Opcode};

/// One specialization of a node. Once enabled it stays so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arm {
    pub(crate) bit: u16,
    pub(crate) name: &'static str,
}

impl Arm {
    /// Handles every case, slowly. Makes the node megamorphic.
    pub const GENERIC: Arm = Arm { bit: 1 << 12, name: "Generic" };
    /// Hands the node to the interpreter, for errors and other rare cases.
    pub const SLOW: Arm = Arm { bit: 1 << 13, name: "Slow" };

    pub(crate) const TAKEN: u16 = 1 << 14;
    pub(crate) const NOT_TAKEN: u16 = 1 << 15;
    const OWN: u16 = Arm::GENERIC.bit - 1;

    /// A node's own arm, numbered from 0 to 11. Logs append the name to the node's.
    pub const fn new(number: u8, name: &'static str) -> Arm {
        assert!(number < 12);
        Arm { bit: 1 << number, name }
    }
}

impl<L: Language> Node<L> {
    /// Longer lists of values stay in memory in compiled code.
    const MAX_OPEN_COUNT: usize = 14;

    /// Whether the arm is enabled.
    #[inline(always)]
    pub fn has(&self, arm: Arm) -> bool {
        self.state.get() & arm.bit != 0
    }

    #[inline(always)]
    pub(crate) fn profile_branch(&self, case: u16) {
        self.state.set(self.state.get() | case);
    }

    #[inline(always)]
    pub(crate) fn profile_open_count(&self, count: usize) {
        let seen = count.min(Self::MAX_OPEN_COUNT) as u8 + 1;
        let before = self.open.get() & 15;
        self.open.set(self.open.get() | if before == 0 || before == seen { seen } else { 15 });
    }

    /// The number of open values that the node has always taken, if it is small.
    pub(crate) fn constant_open_count(&self) -> Option<usize> {
        usize::from(self.open.get() & 15).checked_sub(1).filter(|&count| count < Self::MAX_OPEN_COUNT)
    }

    /// How far the node has specialized.
    pub fn cost(&self) -> Cost {
        let Some(arms) = self.op.arms() else { return Cost::None };
        let own = (self.state.get() & Arm::OWN).count_ones() as usize;
        if self.has(Arm::GENERIC) || self.unrecorded_calls() > 0 {
            Cost::Megamorphic
        } else if own.max(self.caches.len()).max(self.calls.len()) > 1 {
            Cost::Polymorphic
        } else if arms.is_empty() || own > 0 || self.has(Arm::SLOW) || !self.caches.is_empty() {
            Cost::Monomorphic
        } else {
            Cost::Uninitialized
        }
    }

    /// Names the node's kind and state, such as `AddInt` or `GetFieldCached2`.
    pub fn class(&self) -> String {
        let state = self.specializations().concat();
        let is_fresh = self.caches.len().max(self.calls.len()) == 0 && self.cost() == Cost::Uninitialized;
        [self.op.class(), &state, if is_fresh { "Uninitialized" } else { "" }].concat()
    }

    /// Names the enabled arms, and then the cache if it has entries.
    pub fn specializations(&self) -> Vec<String> {
        let arms = self.op.arms().unwrap_or_default();
        let all = arms.iter().filter(|arm| arm.bit & Arm::OWN != 0).chain(&[Arm::GENERIC, Arm::SLOW]);
        let mut names: Vec<String> = all.filter(|&&arm| self.has(arm)).map(|arm| arm.name.into()).collect();
        match self.caches.len().max(self.calls.len()) {
            0 => {}
            1 => names.push("Cached".into()),
            entries => names.push(format!("Cached{entries}")),
        }
        names
    }
}
