//! Time-outs, cancellation and pauses: when a run must stop.

use std::time::Duration;

use super::{Failure, Language, Transfer, Vm};

/// Some hosts' clocks stand still while code runs. A turn then ends after this much work.
const WORK_PER_UNTIMED_TURN: u64 = 1_000_000;

/// When a run must stop. Times are on the clock of [`Host::now`](crate::host::Host::now).
#[derive(Default)]
#[non_exhaustive]
pub struct Bounds {
    /// When it fails with [`Failure::TimedOut`].
    pub deadline: Option<Duration>,
    /// Polls ask this whether it fails with [`Failure::Cancelled`].
    pub is_cancelled: Option<Box<dyn Fn() -> bool + Send>>,
    /// When it pauses. Only a run that has this may wait, and only if it is within no other.
    pub pause: Option<Duration>,
}

impl Bounds {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.deadline.is_none() && self.is_cancelled.is_none() && self.pause.is_none()
    }
}

/// Why the [`Bounds`] stop a run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alarm {
    Deadline,
    Cancellation,
    /// See [`Vm::limit_work`].
    Work,
    Pause,
}

impl Alarm {
    /// For any but a pause.
    pub fn failure(self) -> Failure {
        match self {
            Alarm::Deadline => Failure::TimedOut,
            Alarm::Work => Failure::OutOfFuel,
            Alarm::Cancellation | Alarm::Pause => Failure::Cancelled,
        }
    }
}

impl<L: Language> Vm<L> {
    /// Whether a native function may ask for [`Outcome::Await`](super::Outcome::Await).
    pub fn can_await(&self) -> bool {
        let is_outermost = self.runs.active.len() == 1 && self.control.reentries == 0;
        is_outermost && self.runs.bounds.first().is_some_and(|bounds| bounds.pause.is_some())
    }

    /// Has the run stopped at once if its bounds say so. For a native function whose time the
    /// budget does not measure.
    #[inline]
    pub fn check_bounds(&mut self) {
        self.sample_after_host();
        if !self.runs.bounds.is_empty() && self.alarm().is_some() {
            self.heap.budget.exhaust();
        }
    }

    /// Whether the run has timed out or been cancelled. For a long step that cannot poll, and
    /// [spends](Vm::spend) as it goes: the clock is read only now and then. If so, the step may give up
    /// in any way. No guest code sees what a native function then gives, or a helper's miss.
    #[inline(always)]
    pub fn must_stop(&mut self) -> bool {
        self.heap.budget.is_clock_due() && self.check_clock()
    }

    #[cold]
    #[inline(never)]
    fn check_clock(&mut self) -> bool {
        // The budget does not count below zero.
        if self.heap.budget.is_spent() {
            self.pacing.issued += u64::from(self.heap.budget.unclocked());
        }
        let is_over = self.final_alarm().is_some();
        if is_over {
            self.heap.budget.exhaust();
        } else {
            self.heap.budget.note_clock();
        }
        is_over
    }

    /// Does work outside of a run, which asks [`Vm::must_stop`] and runs no guest code.
    pub fn within_bounds<T>(
        &mut self,
        bounds: Bounds,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Failure> {
        self.runs.bounds.push(bounds);
        let result = work(self);
        let stop = self.due_stop();
        self.runs.bounds.pop();
        match stop {
            None => Ok(result),
            Some(Transfer::Stop(alarm, _)) => Err(alarm.failure()),
            Some(_) => unreachable!("only a stop is due"),
        }
    }

    /// Ends the outermost run's turn, if it takes turns.
    pub(crate) fn pause_soon(&mut self) {
        if let Some(pause) = self.runs.bounds.first_mut().and_then(|bounds| bounds.pause.as_mut()) {
            *pause = Duration::ZERO;
        }
    }

    /// Has every run fail once [`Vm::work_done`] has reached this.
    pub(crate) fn limit_work(&mut self, end: Option<u64>) {
        self.runs.work_end = end;
        if self.is_work_done() {
            self.heap.budget.exhaust();
        }
    }

    fn is_work_done(&self) -> bool {
        self.runs.work_end.is_some_and(|end| self.work_done() >= end)
    }

    /// Ends a run whose time is up, at a place that is no poll. Code without loops passes few polls,
    /// however long its steps take.
    #[inline(always)]
    pub(crate) fn due_stop(&mut self) -> Option<Transfer<L>> {
        if !self.heap.budget.is_spent() {
            return None;
        }
        self.final_alarm().map(|alarm| Transfer::Stop(alarm, None))
    }

    /// An alarm after which the run cannot go on.
    fn final_alarm(&mut self) -> Option<Alarm> {
        self.alarm().filter(|&alarm| alarm != Alarm::Pause)
    }

    pub(crate) fn alarm(&mut self) -> Option<Alarm> {
        if self.is_work_done() {
            return Some(Alarm::Work);
        }
        let host = &mut self.host;
        let mut now = None;
        let mut has_passed =
            |time: Option<Duration>| time.is_some_and(|time| *now.get_or_insert_with(|| host.now()) >= time);
        let stop = self.runs.bounds.iter().find_map(|bounds| {
            if has_passed(bounds.deadline) {
                return Some(Alarm::Deadline);
            }
            let is_cancelled = bounds.is_cancelled.as_ref().is_some_and(|is_cancelled| is_cancelled());
            is_cancelled.then_some(Alarm::Cancellation)
        });
        stop.or_else(|| self.is_turn_over(now).then_some(Alarm::Pause))
    }

    /// `now` is the time, if it has just been read.
    fn is_turn_over(&mut self, now: Option<Duration>) -> bool {
        if !self.can_await() {
            return false;
        }
        let now = now.unwrap_or_else(|| self.host.now());
        let work = self.work_done();
        let reading = &mut self.runs.latest_reading;
        let (_, since) = *reading.insert(reading.filter(|&(time, _)| time == now).unwrap_or((now, work)));
        self.runs.bounds[0].pause.is_some_and(|pause| now >= pause)
            || work.saturating_sub(since) > WORK_PER_UNTIMED_TURN
    }
}
