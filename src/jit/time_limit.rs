//! Keeps a recording short, although it cannot pause: it reads the heap, which the program goes on to change.
//!
//! Most of a slow recording is the host's compiling of the recorder itself, as each part first runs. That work is
//! kept. So a recording that takes too long is dropped, and the next try quickly comes to the same point.

use std::time::Duration;

/// What a try may spend beyond the point where the last one stopped.
const STEP: Duration = Duration::from_micros(1500);
/// If it takes longer than this to come back there, the function is just large, and more tries would only add to it.
const MAX_REPLAY: Duration = Duration::from_millis(3);

/// Decides when one try at a recording stops.
pub(super) struct TimeLimit {
    start: Duration,
    /// Unknown until the try has caught up with the last one.
    end: Option<Duration>,
    nodes: u32,
    earlier_nodes: u32,
    is_over: bool,
}

impl TimeLimit {
    /// For a try that starts now, after one that came to this many nodes, or 0 for the first.
    pub fn new(start: Duration, earlier_nodes: u32) -> Self {
        let end = (earlier_nodes == 0).then(|| start.saturating_add(STEP));
        TimeLimit { start, end, nodes: 0, earlier_nodes, is_over: false }
    }

    /// Counts the node that the recorder has come to, and says whether to stop before it.
    pub fn is_over(&mut self, clock: impl FnOnce() -> Duration) -> bool {
        self.nodes += 1;
        if self.nodes < self.earlier_nodes {
            return false;
        }
        let now = clock();
        let is_large = now.saturating_sub(self.start) > MAX_REPLAY;
        let end = self.end.get_or_insert(if is_large { Duration::MAX } else { now.saturating_add(STEP) });
        self.is_over = now > *end;
        self.is_over
    }

    /// The nodes that the try came to, if it had to stop.
    pub fn stopped_at(&self) -> Option<u32> {
        self.is_over.then_some(self.nodes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The microseconds of each try, where a node takes `cold` of them when it is first recorded, and then `warm`.
    fn tries(nodes: u32, cold: u64, warm: u64) -> Vec<u64> {
        let (mut reached, mut times) = (0, Vec::new());
        loop {
            let (mut limit, mut time) = (TimeLimit::new(Duration::ZERO, reached), 0);
            for node in 1..=nodes {
                if limit.is_over(|| Duration::from_micros(time)) {
                    break;
                }
                time += if node < reached { warm } else { cold };
            }
            times.push(time);
            let Some(stop) = limit.stopped_at() else { return times };
            reached = stop;
        }
    }

    #[test]
    fn a_quick_recording_takes_one_try() {
        assert_eq!(tries(100, 10, 10), [1000]);
    }

    #[test]
    fn a_cold_recorder_is_warmed_in_short_tries() {
        let times = tries(100, 200, 20);
        assert_eq!((times.len(), times.iter().max()), (13, Some(&3360)));
    }

    #[test]
    fn a_large_function_is_finished_after_a_few_tries() {
        assert_eq!(tries(1000, 100, 100), [1600, 3200, 100_000]);
    }

    #[test]
    fn each_try_gets_further() {
        assert_eq!(tries(3, 50_000, 0), [50_000; 3]);
    }
}
