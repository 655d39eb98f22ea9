//! A call target's counters, the policies that read them, and the back-off that bounds recompilation.
//!
//! Counters only rise, and saturate. Compilation is put off by raising the thresholds instead, so the
//! interpreter's question on each call is two comparisons.

use std::cell::Cell;
use std::time::Duration;

use crate::events::Counters;
use crate::options::{CompilationPolicy, Options};

/// What the compilation policy says about a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// A counter is below its threshold.
    Cold,
    /// Compile it.
    Hot,
    /// It took this long to heat up, which is too slow for the timed policy. It has been delayed.
    Deferred(Duration),
}

/// What compiled code may bet on. Failures are tallied for each kind apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Speculation {
    /// That a node meets only what it has met so far: types, shapes, branches.
    Node,
    /// That a call reaches one of the callees inlined behind its guard.
    Callee,
}

/// How hot a call target is, and how badly compiling it has gone.
#[derive(Debug)]
pub struct Profile {
    calls: Cell<u32>,
    call_threshold: Cell<u32>,
    work: Cell<u32>,
    work_threshold: Cell<u32>,
    invalidations: Cell<u32>,
    replacements: Cell<u32>,
    window: Cell<u32>,
    failed_speculations: [Cell<u32>; 2],
    may_inline: Cell<bool>,
    timestamp: Cell<Duration>,
}

/// A profile that only counts, for a target that is never compiled. Its thresholds are the counters' ceiling.
impl Default for Profile {
    fn default() -> Self {
        let profile = Self::new(&Options::default(), Duration::default);
        profile.disable();
        profile
    }
}

impl Profile {
    /// A function's profile. Only the timed policy reads the clock.
    pub fn new(options: &Options, now: impl FnOnce() -> Duration) -> Self {
        let is_timed = options.compilation_policy == CompilationPolicy::Timed;
        Self {
            calls: Cell::new(0),
            call_threshold: Cell::new(options.min_invoke_threshold),
            work: Cell::new(0),
            work_threshold: Cell::new(options.compilation_threshold),
            invalidations: Cell::new(0),
            replacements: Cell::new(0),
            window: Cell::new(options.compilation_threshold),
            failed_speculations: Default::default(),
            may_inline: Cell::new(true),
            timestamp: Cell::new(if is_timed { now() } else { Duration::ZERO }),
        }
    }

    /// A loop entry's profile, to be fed by [`Profile::count_back_edges`].
    pub fn for_loop(options: &Options, now: impl FnOnce() -> Duration) -> Self {
        let profile = Self::new(options, now);
        profile.call_threshold.set(0);
        profile.work_threshold.set(options.osr_threshold);
        profile.window.set(options.osr_threshold);
        profile
    }

    /// Counts an interpreted call. Only if this returns true is [`Profile::readiness`] worth asking.
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        // Work includes the calls, so below its threshold neither counter can overflow.
        if self.work.get() < self.work_threshold.get() {
            self.calls.set(self.calls.get() + 1);
            self.work.set(self.work.get() + 1);
            return self.is_hot();
        }
        self.count_back_edges(1)
    }

    /// Counts a loop entry's own iterations, each of which is a call to it. Answers as `count_call` does.
    #[inline(always)]
    pub fn count_back_edges(&self, count: u32) -> bool {
        add(&self.calls, count);
        add(&self.work, count);
        self.is_hot()
    }

    /// Credits the iterations of a loop inside this target. The policy is not asked until the next call.
    #[inline(always)]
    pub fn count_iterations(&self, count: u32) {
        add(&self.work, count);
    }

    /// Whether both counters have reached their thresholds.
    #[inline(always)]
    pub fn is_hot(&self) -> bool {
        self.work.get() >= self.work_threshold.get() && self.calls.get() >= self.call_threshold.get()
    }

    /// Asks the compilation policy. Only the timed one reads the clock, and only past the thresholds.
    pub fn readiness(&self, options: &Options, now: impl FnOnce() -> Duration) -> Readiness {
        if !self.is_hot() {
            return Readiness::Cold;
        }
        if options.compilation_policy == CompilationPolicy::Default {
            return Readiness::Hot;
        }
        let now = now();
        let timespan = now.saturating_sub(self.timestamp.get());
        if timespan < Duration::from_millis(options.compilation_decision_time.into()) {
            return Readiness::Hot;
        }
        self.timestamp.set(now);
        self.delay(0, options.compilation_threshold);
        self.window.set(options.compilation_threshold);
        Readiness::Deferred(timespan)
    }

    /// Puts compilation off until the target has done this much work in all. Says whether it had to.
    pub fn wait_for(&self, work: u32) -> bool {
        add(&self.window, work.saturating_sub(self.work_threshold.get()));
        self.work_threshold.update(|threshold| threshold.max(work));
        !self.is_hot()
    }

    /// Puts the thresholds out of reach, for a target that is never to be compiled.
    pub fn disable(&self) {
        self.delay(u32::MAX, u32::MAX);
    }

    /// Lets the tree settle after a replacement. If that breaks compiled code, report the invalidation too.
    pub fn node_replaced(&self, options: &Options) {
        add(&self.replacements, 1);
        self.delay(1, options.replace_reprofile_count);
    }

    /// Waits twice as long as after the previous invalidation.
    pub fn invalidated(&self, options: &Options) {
        add(&self.invalidations, 1);
        self.back_off(options);
    }

    /// Waits as long as after the latest invalidation. A cancelled job is not one itself.
    pub fn cancelled(&self, options: &Options) {
        self.back_off(options);
    }

    /// Opens a fresh window in which to profile the callee that a greedy round has copied in.
    pub fn greedy_round_succeeded(&self, options: &Options) {
        self.call_threshold.set(self.calls.get().saturating_add(2));
        self.work_threshold.set(self.work.get().saturating_add(options.inlining_reprofile_count));
        self.window.set(options.inlining_reprofile_count);
    }

    /// Tallies a failed speculation. The invalidation that follows is reported apart.
    pub fn speculation_failed(&self, kind: Speculation) {
        add(&self.failed_speculations[kind as usize], 1);
    }

    /// Whether the next compilation may speculate so. Giving up on nodes gives up on every speculative exit.
    pub fn may_speculate(&self, kind: Speculation, options: &Options) -> bool {
        let holds = |kind: Speculation| {
            self.failed_speculations[kind as usize].get() < options.deopts_to_disable_speculation
        };
        holds(Speculation::Node) && holds(kind)
    }

    /// Notes that the graph grew too large. Returns whether to retry without inlining; if not, disable the target.
    #[must_use]
    pub fn graph_too_large(&self, had_inlined: bool) -> bool {
        self.may_inline.replace(false) && had_inlined
    }

    /// False once a graph has been too large.
    pub fn may_inline(&self) -> bool {
        self.may_inline.get()
    }

    /// How often its code has been invalidated.
    pub(crate) fn invalidations(&self) -> u32 {
        self.invalidations.get()
    }

    /// Interpreted calls so far.
    pub fn calls(&self) -> u32 {
        self.calls.get()
    }

    /// The work against which the greedy inliner measures a site's calls.
    pub fn window(&self) -> u32 {
        self.window.get()
    }

    /// The numbers that the logs show.
    pub fn counters(&self) -> Counters {
        Counters {
            calls: self.calls.get(),
            call_threshold: self.call_threshold.get(),
            work: self.work.get(),
            work_threshold: self.work_threshold.get(),
            invalidations: self.invalidations.get(),
            replacements: self.replacements.get(),
        }
    }

    fn back_off(&self, options: &Options) {
        let factor = 2u32.saturating_pow(self.invalidations.get().saturating_sub(1));
        let wait = options.invalidation_reprofile_count.saturating_mul(factor);
        self.delay(wait, wait);
        add(&self.window, wait);
    }

    fn delay(&self, calls: u32, work: u32) {
        self.call_threshold.update(|threshold| threshold.max(self.calls.get().saturating_add(calls)));
        self.work_threshold.update(|threshold| threshold.max(self.work.get().saturating_add(work)));
    }
}

#[inline(always)]
fn add(counter: &Cell<u32>, amount: u32) {
    counter.set(counter.get().saturating_add(amount));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn no_clock() -> Duration {
        panic!("the clock was read")
    }

    fn fresh() -> (Profile, Options) {
        let options = Options::untuned();
        (Profile::new(&options, no_clock), options)
    }

    fn calls_until_hot(profile: &Profile, iterations: u32) -> u32 {
        let mut calls = 1;
        while !profile.count_call() {
            profile.count_iterations(iterations);
            calls += 1;
        }
        calls
    }

    #[test]
    fn loops_bring_compilation_forward() {
        for (iterations, calls, work) in [(0, 1000, 1000), (99, 11, 1001), (5000, 3, 10_003)] {
            let (profile, options) = fresh();
            assert_eq!(profile.readiness(&options, no_clock), Readiness::Cold);
            assert_eq!((calls_until_hot(&profile, iterations), profile.counters().work), (calls, work));
            assert_eq!(profile.readiness(&options, no_clock), Readiness::Hot);
        }
    }

    #[test]
    fn a_replacement_that_invalidates_applies_both_delays() {
        let (profile, options) = fresh();
        calls_until_hot(&profile, 0);
        profile.node_replaced(&options);
        profile.invalidated(&options);
        let counters = profile.counters();
        assert_eq!((counters.call_threshold, counters.work_threshold, profile.window()), (1003, 1010, 1003));
        assert_eq!((counters.invalidations, counters.replacements), (1, 1));
        assert_eq!(calls_until_hot(&profile, 0), 10);
    }

    #[test]
    fn invalidations_double_the_wait_and_cancellations_repeat_it() {
        let (profile, options) = fresh();
        calls_until_hot(&profile, 0);
        profile.cancelled(&options);
        assert_eq!(calls_until_hot(&profile, 0), 3);
        for wait in [3, 6, 12, 24] {
            profile.invalidated(&options);
            assert_eq!(calls_until_hot(&profile, 0), wait);
            profile.cancelled(&options);
            assert_eq!(calls_until_hot(&profile, 0), wait);
        }
        assert_eq!(profile.counters().invalidations, 4);
    }

    #[test]
    fn the_timed_policy_counts_milliseconds() {
        let options = Options { compilation_policy: CompilationPolicy::Timed, ..Options::untuned() };
        let at = |milliseconds| move || Duration::from_millis(milliseconds);
        let profile = Profile::new(&options, at(50));
        assert_eq!(profile.readiness(&options, no_clock), Readiness::Cold);
        calls_until_hot(&profile, 0);
        assert_eq!(profile.readiness(&options, at(149)), Readiness::Hot);
        profile.invalidated(&options);
        calls_until_hot(&profile, 0);
        assert_eq!(profile.readiness(&options, at(150)), Readiness::Deferred(Duration::from_millis(100)));
        assert_eq!((profile.window(), calls_until_hot(&profile, 0)), (1000, 1000));
        assert_eq!(profile.readiness(&options, at(249)), Readiness::Hot);
    }

    #[test]
    fn counters_and_thresholds_saturate() {
        let (profile, options) = fresh();
        profile.count_back_edges(u32::MAX);
        profile.count_iterations(7);
        (0..100).for_each(|_| profile.invalidated(&options));
        profile.count_call();
        let Counters { calls, call_threshold, work, work_threshold, .. } = profile.counters();
        assert_eq!([calls, call_threshold, work, work_threshold, profile.window()], [u32::MAX; 5]);
    }

    #[test]
    fn a_greedy_round_opens_a_short_window() {
        let (profile, options) = fresh();
        calls_until_hot(&profile, 0);
        profile.greedy_round_succeeded(&options);
        assert_eq!((profile.counters().call_threshold, profile.window()), (1002, 100));
        assert_eq!(calls_until_hot(&profile, 0), 100);
    }

    #[test]
    fn a_loop_entry_accumulates_and_backs_off_in_iterations() {
        let options = Options::untuned();
        let profile = Profile::for_loop(&options, no_clock);
        assert!(!profile.count_back_edges(99_999) && profile.count_back_edges(1));
        profile.node_replaced(&options);
        assert!(!profile.count_back_edges(9) && profile.count_back_edges(1));
    }

    #[test]
    fn speculation_is_given_up_by_kind() {
        let kinds = [Speculation::Node, Speculation::Callee];
        for (kind, left) in [(Speculation::Callee, [true, false]), (Speculation::Node, [false, false])] {
            let (profile, options) = fresh();
            for _ in 0..40 {
                assert!(profile.may_speculate(kind, &options));
                profile.speculation_failed(kind);
            }
            assert_eq!(kinds.map(|kind| profile.may_speculate(kind, &options)), left);
        }
    }

    #[test]
    fn a_large_graph_is_retried_once_without_inlining() {
        let (profile, _) = fresh();
        assert!(profile.graph_too_large(true) && !profile.may_inline());
        assert!(!profile.graph_too_large(true));
        assert!(!fresh().0.graph_too_large(false));
    }
}
