//! The budget: how much work may be done before the next poll.
//!
//! A unit is about an iteration of a small loop, and at most a few microseconds. Whatever takes
//! longer with larger operands spends in proportion.

use std::cell::Cell;

/// Cells, so that what only reads the engine can count its work too.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Budget {
    /// A poll is due when this is negative. Compiled code counts it down in place.
    left: Cell<i32>,
    /// The units spent since a long step last looked at the clock. Such a step cannot poll.
    unclocked: Cell<u32>,
}

impl Budget {
    /// Copying or scanning this many bytes is a unit.
    pub const BYTES_PER_UNIT: usize = 1024;
    /// The units between a long step's looks at the clock.
    const CLOCK_PERIOD: u32 = 4096;

    #[inline(always)]
    pub fn left(&self) -> i32 {
        self.left.get()
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.left() < 0
    }

    pub fn refill(&self, units: i32) {
        self.left.set(units);
    }

    /// Makes a poll due.
    #[inline]
    pub fn exhaust(&self) {
        self.left.set(-1);
    }

    /// Spends the unit of a call.
    #[inline(always)]
    pub fn tick(&self) {
        self.left.set(self.left() - 1);
    }

    #[inline]
    pub fn spend(&self, units: u32) {
        self.left.set(self.left().saturating_sub_unsigned(units).max(-1));
        self.unclocked.set(self.unclocked.get().saturating_add(units));
    }

    /// Spends what copying this many bytes takes.
    #[inline(always)]
    pub fn spend_on_bytes(&self, bytes: usize) {
        if bytes >= Budget::BYTES_PER_UNIT {
            self.spend((bytes / Budget::BYTES_PER_UNIT) as u32);
        }
    }

    #[inline(always)]
    pub fn is_clock_due(&self) -> bool {
        self.unclocked.get() >= Budget::CLOCK_PERIOD
    }

    pub fn unclocked(&self) -> u32 {
        self.unclocked.get()
    }

    pub fn note_clock(&self) {
        self.unclocked.set(0);
    }
}
