//! What the profiler reports: stacks, each with the time that was spent in it.

use std::time::Duration;

use super::TargetInfo;

/// The stacks that the profiler has seen since its last event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Samples {
    /// The functions in those stacks. A library function has no position, and the id 0.
    pub functions: Vec<TargetInfo>,
    /// The stacks.
    pub stacks: Vec<SampledStack>,
}

/// A stack that the profiler has seen once or more.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SampledStack {
    /// Outermost first: an index in [`Samples::functions`], and the line that the function has reached, or 0.
    pub frames: Vec<(u32, u32)>,
    /// What the engine was doing for the innermost frame.
    pub tier: Tier,
    /// For how long.
    pub time: Duration,
    /// The id of the function or loop whose code was running, or that would be compiled to run it.
    pub(crate) unit: u32,
}

/// The part of the engine that has taken some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// The interpreter.
    Interpreted,
    /// Compiled code.
    Compiled,
    /// A function of the language's library, or of the host.
    Library,
    /// The garbage collector.
    Collector,
    /// The compiler, while the program waited for it.
    Compiler,
}

impl Tier {
    pub(crate) const ALL: [Tier; 5] =
        [Tier::Interpreted, Tier::Compiled, Tier::Library, Tier::Collector, Tier::Compiler];

    /// The word in logs.
    pub fn name(self) -> &'static str {
        ["interpreted", "compiled", "library", "collector", "compiler"][self as usize]
    }
}

/// The time that one sample stands for.
pub(crate) const SAMPLE_PERIOD: Duration = Duration::from_micros(500);

pub(crate) fn periods_in(time: Duration) -> u32 {
    (time.as_micros() as u64 / SAMPLE_PERIOD.as_micros() as u64) as u32
}

impl SampledStack {
    /// How many samples its time makes.
    pub(crate) fn count(&self) -> u32 {
        periods_in(self.time)
    }
}
