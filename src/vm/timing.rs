//! Where the time goes, for `--stats`. The clock is read at each change from one activity to another.

use std::time::Duration;

use super::{Language, Vm};
use crate::events::Tier;

#[derive(Clone, Copy, Default)]
pub(crate) enum Activity {
    /// No run is going on.
    #[default]
    Outside,
    Interpreter,
    Compiled,
    /// A native function.
    Library,
    Collector,
    /// Recording, and any compiling that the program waits for.
    Compiler,
}

impl Activity {
    /// The profiler tells the others by the stack.
    #[inline(always)]
    fn sampled_tier(self) -> Option<Tier> {
        match self {
            Activity::Collector => Some(Tier::Collector),
            Activity::Compiler => Some(Tier::Compiler),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Timing {
    current: Activity,
    since: Duration,
    /// By activity: its time, and in how many stretches.
    spent: [(Duration, u32); Activity::Compiler as usize + 1],
    /// The shortest stretch so far, which is about what reading the clock takes.
    shortest: Option<Duration>,
    /// The jobs that the compiler's thread has finished, while the program went on.
    pub in_background: Duration,
    /// The longest slice that the collector has taken of its own accord.
    longest_pause: Duration,
}

impl Timing {
    pub fn describe(&self) -> String {
        let reading = self.shortest.unwrap_or_default();
        let net = |(time, stretches): (Duration, u32)| milliseconds(time.saturating_sub(reading * stretches));
        let [_, interpreter, compiled, library, collector, compiler] = self.spent.map(net);
        let in_background = milliseconds(self.in_background);
        let pause = self.longest_pause.as_micros() as u64;
        format!(
            "|Interpreter {interpreter}ms |Compiled {compiled}ms |Library {library}ms \
             |Collector {collector}ms |Compiler {compiler}ms |CompilerThread {in_background}ms \
             |CollectorPause {pause}us"
        )
    }
}

fn milliseconds(time: Duration) -> u64 {
    time.as_millis() as u64
}

impl<L: Language> Vm<L> {
    /// Counts the time that `body` takes toward an activity, but for any other that it starts.
    #[inline(always)]
    pub(crate) fn timed<T>(&mut self, activity: Activity, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = if self.options.stats { Some(self.turn_to(activity)) } else { None };
        let tier = activity.sampled_tier();
        if tier.is_some() {
            self.advance_profile(None);
        }
        let result = body(self);
        if tier.is_some() {
            self.advance_profile(tier);
        }
        if let Some(outer) = outer {
            self.turn_to(outer);
        }
        result
    }

    /// Does a slice of the collector's work that no one has asked for.
    pub(crate) fn timed_pause<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.options.stats.then(|| self.host.now());
        let result = body(self);
        if let Some(start) = start {
            let longest = &mut self.reporter.timing.longest_pause;
            *longest = self.host.now().saturating_sub(start).max(*longest);
        }
        result
    }

    /// Gives the activity that ends.
    #[cold]
    #[inline(never)]
    fn turn_to(&mut self, activity: Activity) -> Activity {
        let now = self.host.now();
        let timing = &mut self.reporter.timing;
        let stretch = now.saturating_sub(timing.since);
        let (time, stretches) = &mut timing.spent[timing.current as usize];
        *time += stretch;
        *stretches = stretches.saturating_add(1);
        timing.shortest = Some(timing.shortest.map_or(stretch, |shortest| shortest.min(stretch)));
        timing.since = now;
        std::mem::replace(&mut timing.current, activity)
    }
}
