//! The budget: how much work may be done before the next poll.
//!
//! A unit is about an iteration of a small loop, and at most a few microseconds. Whatever takes
//! longer with larger operands spends in proportion.
//!
//! While the profiler is on, a unit is counted in parts of about a nanosecond. Compiled code then spends only
//! as many parts as it takes time, since its turns are so much quicker than the engine's other units.

use std::cell::Cell;

/// Cells, so that what only reads the engine can count its work too.
#[repr(C)]
pub(crate) struct Budget {
    /// A poll is due when this is negative. Compiled code counts it down in place.
    left: Cell<i32>,
    /// The units spent since a long step last looked at the clock. Such a step cannot poll.
    unclocked: Cell<u32>,
    /// The parts that a unit has: a power of two.
    parts: Cell<u32>,
}

impl Default for Budget {
    fn default() -> Self {
        Budget { left: 0.into(), unclocked: 0.into(), parts: 1.into() }
    }
}

impl Budget {
    /// Copying or scanning this many bytes is a unit.
    pub const BYTES_PER_UNIT: usize = 1024;
    /// The units between a long step's looks at the clock.
    const CLOCK_PERIOD: u32 = 4096;
    const PARTS_WHILE_PROFILING: u32 = 32;

    /// In units.
    #[inline(always)]
    pub fn left(&self) -> i32 {
        self.left.get() >> self.parts.get().trailing_zeros()
    }

    /// A number that is negative when a poll is due.
    #[inline(always)]
    pub fn margin(&self) -> i32 {
        self.left.get()
    }

    pub fn subdivide(&self, is_profiling: bool) {
        let left = self.left();
        self.parts.set(if is_profiling { Budget::PARTS_WHILE_PROFILING } else { 1 });
        self.refill(left);
    }

    pub fn in_parts(&self, units: u64) -> u64 {
        units * u64::from(self.parts.get())
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.margin() < 0
    }

    pub fn refill(&self, units: i32) {
        self.left.set(units.saturating_mul(self.parts.get() as i32));
    }

    /// Makes a poll due.
    #[inline]
    pub fn exhaust(&self) {
        self.left.set(-1);
    }

    /// Spends the unit of a call.
    #[inline(always)]
    pub fn tick(&self) {
        self.left.set(self.margin() - self.parts.get() as i32);
    }

    #[inline]
    pub fn spend(&self, units: u32) {
        self.left.set((i64::from(self.margin()) - self.in_parts(units.into()) as i64).max(-1) as i32);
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
