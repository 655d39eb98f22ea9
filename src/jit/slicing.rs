//! Compiling in the background without a thread: in slices of the program's own time.
//!
//! A host's short call, such as a game's frame, must stay short. With a `slice_allowance` the compiler gets only a
//! [`Share`] of each call, and the host may give it more between calls.

use std::time::Duration;

use crate::compiler::Stepped;
use crate::vm::{Activity, Language, Share, Vm};

/// A call that outlasts this is no frame, and the compiler may take half of the rest.
const SHORT_CALL: Duration = Duration::from_millis(16);
/// What the compiler may take at once of a run that has a turn to end, or a time-out.
const MAX_SLICE: Duration = Duration::from_millis(2);

impl<L: Language> Vm<L> {
    /// Whether there is work for [`Vm::compile_for`].
    #[inline]
    pub fn has_compiler_work(&self) -> bool {
        self.jit.compiler.slices.has_work()
    }

    /// Compiles for about this long, if anything waits for that. Where there are no threads, a host that
    /// calls this while it is idle takes the work out of its runs.
    pub fn compile_for(&mut self, time: Duration) {
        let end = self.host.now().saturating_add(time);
        while self.step_compiler(false) && self.host.now() < end {}
    }

    /// Says whether there may be more to do.
    pub(super) fn step_compiler(&mut self, may_wait: bool) -> bool {
        let host = &mut self.host;
        match self.jit.compiler.slices.step(may_wait, || host.now()) {
            Stepped::Idle => return false,
            Stepped::Going => self.watch_queue(),
            Stepped::Finished(finished) => self.conclude(*finished),
        }
        true
    }

    /// For polls.
    #[inline]
    pub(crate) fn compile_in_slice(&mut self) {
        if self.has_compiler_work() {
            let longest = if self.runs.bounds.is_empty() { Duration::MAX } else { MAX_SLICE };
            self.within_share(|vm, time| {
                vm.timed(Activity::Compiler, |vm| vm.compile_for(time.min(longest)))
            });
        }
    }

    /// Gives `work` what is left of the compiler's share of the host's call. Says whether there was any.
    #[inline(never)]
    pub(super) fn within_share(&mut self, work: impl FnOnce(&mut Self, Duration)) -> bool {
        let granted = Duration::from_micros((self.options.slice_allowance * 1000.0) as u64);
        if granted.is_zero() {
            work(self, Duration::MAX);
            return true;
        }
        let start = self.host.now();
        let Share { since, spent } = self.jit.share.unwrap_or(Share { since: start, spent: Duration::ZERO });
        let allowed = granted + start.saturating_sub(since).saturating_sub(SHORT_CALL) / 2;
        if spent >= allowed {
            return false;
        }
        work(self, allowed - spent);
        self.jit.share = Some(Share { since, spent: spent + self.host.now().saturating_sub(start) });
        true
    }
}
