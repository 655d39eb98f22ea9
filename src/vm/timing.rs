//! Where the time goes, for `--stats`. The clock is read at each change from one activity to another.

use std::time::Duration;

use super::{Language, Vm};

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

#[derive(Default)]
pub(crate) struct Timing {
    current: Activity,
    since: Duration,
    spent: [Duration; Activity::Compiler as usize + 1],
    /// The jobs that the compiler's thread has finished, while the program went on.
    pub in_background: Duration,
}

impl Timing {
    pub fn describe(&self) -> String {
        let [_, interpreter, compiled, library, collector, compiler] = self.spent.map(milliseconds);
        let in_background = milliseconds(self.in_background);
        format!(
            "|Interpreter {interpreter}ms |Compiled {compiled}ms |Library {library}ms \
             |Collector {collector}ms |Compiler {compiler}ms |CompilerThread {in_background}ms"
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
        let result = body(self);
        if let Some(outer) = outer {
            self.turn_to(outer);
        }
        result
    }

    /// Gives the activity that ends.
    #[cold]
    #[inline(never)]
    fn turn_to(&mut self, activity: Activity) -> Activity {
        let now = self.host.now();
        let timing = &mut self.reporter.timing;
        timing.spent[timing.current as usize] += now.saturating_sub(timing.since);
        timing.since = now;
        std::mem::replace(&mut timing.current, activity)
    }
}
