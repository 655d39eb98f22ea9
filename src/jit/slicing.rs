//! Compiling in the background without a thread: in slices of the program's own time.
//!
//! A host's short call, such as a game's frame, must stay short. With a `slice_allowance` the compiler gets only a
//! [`Share`] of each call, and the host may give it more between calls.

use std::time::Duration;

use super::time_limit::TimeLimit;
use crate::compiler::Stepped;
use crate::heap::Gc;
use crate::vm::{Activity, Language, Share, State, Target, Unrecorded, Vm};

/// A call that outlasts this is no frame, and the compiler may take half of the rest.
const SHORT_CALL: Duration = Duration::from_millis(16);
/// What the compiler may take at once of a run that has a turn to end, or a time-out.
const MAX_SLICE: Duration = Duration::from_millis(2);

/// What the compiler may take now.
#[derive(Clone, Copy)]
struct Grant {
    time: Duration,
    /// Whether running over matters enough to drop a recording.
    is_strict: bool,
}

impl<L: Language> Vm<L> {
    /// Whether there is work for [`Vm::compile_for`].
    #[inline]
    pub fn has_compiler_work(&self) -> bool {
        self.jit.compiler.slices.has_work() || self.jit.unrecorded.is_some()
    }

    /// Compiles for about this long, if anything waits for that. Where there are no threads, a host that
    /// calls this while it is idle takes the work out of its runs.
    pub fn compile_for(&mut self, time: Duration) {
        self.take_steps(Grant { time, is_strict: true });
    }

    fn take_steps(&mut self, grant: Grant) {
        let end = self.host.now().saturating_add(grant.time);
        loop {
            match self.jit.unrecorded.take() {
                Some(unrecorded) => self.try_recording(unrecorded, grant),
                None if self.step_compiler(false) => {}
                None => return,
            }
            if self.host.now() >= end {
                return;
            }
        }
    }

    fn try_recording(&mut self, Unrecorded { target, nodes }: Unrecorded<L>, grant: Grant) {
        if target.state.get() == State::Interpreted {
            let limit = grant.is_strict.then(|| TimeLimit::new(self.host.now(), nodes));
            self.start_job(target, true, limit);
        }
    }

    /// Starts on a hot target, and says whether there was time for that.
    pub(super) fn record_in_slice(&mut self, target: Gc<Target<L>>) -> bool {
        self.jit.unrecorded.is_none()
            && self.within_share(|vm, grant| vm.try_recording(Unrecorded { target, nodes: 0 }, grant))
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
            self.within_share(|vm, grant| vm.take_steps(Grant { time: grant.time.min(longest), ..grant }));
        }
    }

    /// Gives `work` what is left of the compiler's share of the host's call. Says whether there was any.
    #[inline(never)]
    fn within_share(&mut self, work: impl FnOnce(&mut Self, Grant)) -> bool {
        let granted = Duration::from_micros((self.options.slice_allowance * 1000.0) as u64);
        if granted.is_zero() {
            self.timed(Activity::Compiler, |vm| work(vm, Grant { time: Duration::MAX, is_strict: false }));
            return true;
        }
        let start = self.host.now();
        let Share { since, spent } = self.jit.share.unwrap_or(Share { since: start, spent: Duration::ZERO });
        let overtime = start.saturating_sub(since).saturating_sub(SHORT_CALL);
        let allowed = granted + overtime / 2;
        if spent >= allowed {
            return false;
        }
        let grant = Grant { time: allowed - spent, is_strict: overtime.is_zero() };
        self.timed(Activity::Compiler, |vm| work(vm, grant));
        self.jit.share = Some(Share { since, spent: spent + self.host.now().saturating_sub(start) });
        true
    }
}
