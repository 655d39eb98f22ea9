//! Compiling in the background without a thread: in slices of the program's own time.
//!
//! A host's short call, such as a game's frame, must stay short. So the compiler gets only a [`Share`] of each call,
//! and the host may give it more between calls.

use std::time::Duration;

use crate::compiler::Stepped;
use crate::vm::{Activity, Language, Share, Vm};

/// What the compiler may take of any call. Its last step may run over.
const GRANTED: Duration = Duration::from_micros(750);
/// A call that outlasts this is no frame, and the compiler may take half of the rest.
const SHORT_CALL: Duration = Duration::from_millis(16);
/// Polls also end turns and time-outs, so one gives the compiler no more than this.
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
            self.within_share(|vm, time| {
                vm.timed(Activity::Compiler, |vm| vm.compile_for(time.min(MAX_SLICE)))
            });
        }
    }

    /// Gives `work` what is left of the compiler's share of the host's call. Says whether there was any.
    #[inline(never)]
    pub(super) fn within_share(&mut self, work: impl FnOnce(&mut Self, Duration)) -> bool {
        let start = self.host.now();
        let Share { since, spent } = self.jit.share.unwrap_or(Share { since: start, spent: Duration::ZERO });
        let allowed = GRANTED + start.saturating_sub(since).saturating_sub(SHORT_CALL) / 2;
        if spent >= allowed {
            return false;
        }
        work(self, allowed - spent);
        self.jit.share = Some(Share { since, spent: spent + self.host.now().saturating_sub(start) });
        true
    }
}
