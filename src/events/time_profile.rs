//! A whole run's samples added up: by function, by line, and by stack.

use std::fmt::{self, Write};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::text::printable;
use super::{SAMPLE_PERIOD, SampledStack, Samples, TargetInfo, Tier};
use crate::inlining::ranking;

/// The table is meant to be read whole.
const MAX_ROWS: usize = 20;

/// Where a program's time has gone. It displays as the table of `--profile`.
#[derive(Clone, Debug, Default)]
pub struct TimeProfile {
    functions: Vec<FunctionTime>,
    /// By label, so that a chunk that is loaded again keeps its rows.
    function_indices: FxHashMap<String, u32>,
    /// Keyed by a function's index and a line.
    lines: Tally,
    /// Keyed by the index of the stack without its innermost frame, plus one, and by that frame's function.
    stacks: Tally,
    count: u32,
}

/// One function's share of a [`TimeProfile`].
#[derive(Clone, Debug)]
pub struct FunctionTime {
    target: TargetInfo,
    own: [u32; Tier::ALL.len()],
    total: u32,
    /// The profile's count when `total` last grew, so that a recursion counts once.
    counted_at: Option<u32>,
}

impl FunctionTime {
    /// Its name, and where it is declared unless it is the library's.
    pub fn target(&self) -> &TargetInfo {
        &self.target
    }

    /// The time in which it was the innermost function.
    pub fn own_time(&self) -> Duration {
        SAMPLE_PERIOD * self.own_count()
    }

    /// One tier's part of its own time.
    pub fn time_in(&self, tier: Tier) -> Duration {
        SAMPLE_PERIOD * self.own[tier as usize]
    }

    /// Its own time, and that of whatever it has called.
    pub fn total_time(&self) -> Duration {
        SAMPLE_PERIOD * self.total
    }

    fn own_count(&self) -> u32 {
        self.own.iter().sum()
    }
}

/// Counts of samples, in the order in which their keys came up.
#[derive(Clone, Debug, Default)]
struct Tally {
    rows: Vec<((u32, u32), u32)>,
    indices: FxHashMap<(u32, u32), u32>,
}

impl Tally {
    /// Gives the row's index.
    #[inline(never)]
    fn add(&mut self, key: (u32, u32), count: u32) -> u32 {
        let index = *self.indices.entry(key).or_insert(self.rows.len() as u32);
        if index as usize == self.rows.len() {
            self.rows.push((key, 0));
        }
        self.rows[index as usize].1 += count;
        index
    }
}

fn label(target: &TargetInfo) -> String {
    let TargetInfo { name, position, .. } = target;
    printable(&if position.file.is_empty() { name.clone() } else { format!("{name} ({position})") })
}

impl TimeProfile {
    /// All the time that was sampled.
    pub fn time(&self) -> Duration {
        SAMPLE_PERIOD * self.count
    }

    /// The functions that were seen, those with the most time of their own first.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionTime> {
        let order = ranking(self.functions.iter().map(|function| function.own_count().into()));
        order.map(|index| &self.functions[index])
    }

    /// A line `outer;inner COUNT` for each stack, as flame graph tools read them. A count is half a millisecond.
    /// The collector and the compiler appear as the innermost frames `[collector]` and `[compiler]`.
    pub fn folded(&self) -> String {
        let mut text = String::new();
        for (index, &(_, count)) in self.stacks.rows.iter().enumerate().filter(|(_, row)| row.1 > 0) {
            self.write_stack(&mut text, index);
            let _ = writeln!(text, " {count}");
        }
        text
    }

    fn write_stack(&self, text: &mut String, index: usize) {
        let ((outer, function), _) = self.stacks.rows[index];
        if outer > 0 {
            self.write_stack(text, outer as usize - 1);
            text.push(';');
        }
        match self.functions.get(function as usize) {
            Some(function) => text.extend(
                label(&function.target).chars().map(|letter| if letter == ';' { ',' } else { letter }),
            ),
            None => _ = write!(text, "[{}]", Tier::ALL[!function as usize].name()),
        }
    }

    pub(crate) fn add(&mut self, samples: &Samples) {
        let indices: Vec<u32> = samples.functions.iter().map(|target| self.index_of(target)).collect();
        samples.stacks.iter().for_each(|stack| self.add_stack(stack, &indices));
    }

    fn index_of(&mut self, target: &TargetInfo) -> u32 {
        let index = *self.function_indices.entry(label(target)).or_insert(self.functions.len() as u32);
        if index as usize == self.functions.len() {
            let own = Default::default();
            self.functions.push(FunctionTime { target: target.clone(), own, total: 0, counted_at: None });
        }
        index
    }

    /// `indices` leads from the sample's functions to the profile's.
    fn add_stack(&mut self, stack: &SampledStack, indices: &[u32]) {
        let count = stack.count();
        let mut outer = 0;
        let mut innermost_line = None;
        for (depth, &(function, line)) in (1..).zip(&stack.frames) {
            let index = indices[function as usize];
            let function = &mut self.functions[index as usize];
            if function.counted_at.replace(self.count) != Some(self.count) {
                function.total += count;
            }
            if depth == stack.frames.len() {
                function.own[stack.tier as usize] += count;
            }
            if line > 0 {
                innermost_line = Some((index, line));
            }
            outer = 1 + self.stacks.add((outer, index), 0);
        }
        if matches!(stack.tier, Tier::Collector | Tier::Compiler) {
            // No function has such an index.
            outer = 1 + self.stacks.add((outer, !(stack.tier as u32)), 0);
        }
        self.stacks.rows[outer as usize - 1].1 += count;
        if let Some(line) = innermost_line {
            self.lines.add(line, count);
        }
        self.count += count;
    }

    /// One column of the table.
    #[inline(never)]
    fn write_share(&self, f: &mut fmt::Formatter, count: u32) -> fmt::Result {
        let tenths = (u64::from(count) * 1000 + u64::from(self.count / 2)) / u64::from(self.count);
        if count == 0 { write!(f, "{:>9}", "-") } else { write!(f, "{:6}.{}%", tenths / 10, tenths % 10) }
    }
}

impl fmt::Display for TimeProfile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.count == 0 {
            return writeln!(f, "Profile: the program was too short for a sample.");
        }
        writeln!(f, "Profile of {} ms, in {} samples:", self.time().as_millis() as u64, self.count)?;
        writeln!(f, "    Total      Own   Interp Compiled  Library  Collect Compiler  Function")?;
        let mut functions: Vec<&FunctionTime> = self.functions().collect();
        let hidden = functions.len().saturating_sub(MAX_ROWS);
        functions.truncate(MAX_ROWS);
        for function in functions {
            self.write_share(f, function.total)?;
            self.write_share(f, function.own_count())?;
            function.own.iter().try_for_each(|&count| self.write_share(f, count))?;
            writeln!(f, "  {}", label(&function.target))?;
        }
        if hidden > 0 {
            writeln!(f, "Not shown: {hidden} more. --profile-file=FILE records everything.")?;
        }
        writeln!(f, "     Time  Line, with the library functions that it calls")?;
        for index in ranking(self.lines.rows.iter().map(|row| row.1.into())).take(MAX_ROWS) {
            let ((function, line), count) = self.lines.rows[index];
            let TargetInfo { name, position, .. } = &self.functions[function as usize].target;
            self.write_share(f, count)?;
            writeln!(f, "  {}", printable(&format!("{}:{line} in {name}", position.file)))?;
        }
        Ok(())
    }
}
