//! A bound on work, where a deadline is one on time.

use super::Context;
use crate::heap::Value;

/// The library's count also has the loops and calls in it, and is checked only at polls. This keeps it from
/// running out first, unless the library does most of the work.
const LIBRARY_MARGIN: i64 = 100_000;

/// The work that runs may still do. When either count is negative, they fail with
/// [`FailureKind::OutOfFuel`](super::FailureKind::OutOfFuel), which no handler sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fuel {
    /// Each turn of a loop takes as many as the loop has instructions, and each call as many as its function.
    /// That is the same in both tiers, and on every host.
    pub steps: i64,
    /// For library functions and operators, which take about one for each kilobyte or each few values that they
    /// handle. Compiled code may avoid some of that work.
    pub library: i64,
}

impl Fuel {
    /// As much as this many steps need.
    pub fn new(steps: i64) -> Fuel {
        Fuel { steps, library: steps.saturating_add(LIBRARY_MARGIN) }
    }
}

impl Context<'_> {
    /// Sets what all runs draw on from now on, or takes the bound away. Only code that is loaded after the first
    /// such call counts steps. Earlier code is bounded by the library's count. `[-0, +0]`
    pub fn set_fuel(&mut self, fuel: Option<Fuel>) {
        let steps = fuel.map_or(i64::MAX, |fuel| fuel.steps);
        self.0.language.fuel.value.set(Value::int(steps));
        self.0.language.start_burning_fuel();
        let end = fuel.map(|fuel| self.0.work_done().saturating_add_signed(fuel.library));
        self.state().fuel_end = end;
        let is_empty = fuel.is_some_and(|fuel| fuel.steps < 0 || fuel.library < 0);
        self.0.limit_work(if is_empty { Some(0) } else { end.map(|end| end.saturating_add(1)) });
    }

    /// What is left of it. `[-0, +0]`
    pub fn fuel(&self) -> Option<Fuel> {
        let end = self.0.language.embedder.fuel_end?;
        let steps = self.0.language.fuel.value.get().bits() as i64;
        Some(Fuel { steps, library: end.wrapping_sub(self.0.work_done()) as i64 })
    }
}
